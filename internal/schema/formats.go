package schema

// InputFormats names the formats that a spec can state. Package sources has a reader for each.
var InputFormats = []string{
	"jsonl", "json", "csv", "tsv", "parquet", "avro", TFRecord, ArrayRecord, "text", "files",
	"serving", "coco", "webdataset", "npy", "arrow", "voc", "yolo", "masks", "delta", "xlsx",
}
