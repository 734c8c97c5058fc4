// Package pairs has only tests. They try every pair of an operator, a kind of source, a container and an event in a dataset's life.
//
// What a build must give is what the plainest builds do: fresh ones of one operator each, from JSON lines to TFRecord.
// Each operator alone is held to its manual elsewhere. The step python needs an interpreter, and so the build tag python.
package pairs
