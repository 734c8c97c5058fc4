// Package transforms holds Recordmill's Apache Beam transforms.
//
// [Build] turns a spec's input into its dataset on any runner, and [Check] does so without
// writing. [ReadRecords], [SerializeJSON], [SerializeValues] and [WriteDataset] take a
// record at a time, for pipelines of your own.
package transforms
