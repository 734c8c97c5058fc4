package shards

// A Topic is one of Kafka that fills a split.
type Topic struct {
	Name  string `json:"name"`
	Split string `json:"split"`
	// Source is as in an Input.
	Source string `json:"source,omitempty"`
	// ID changes if the topic is deleted and made again. Kafka before 2.8 gives none.
	ID string `json:"id,omitempty"`
	// NextOffsets has, for each partition, the first offset that the dataset does not cover.
	NextOffsets []int64 `json:"next_offsets"`
	// LeaderEpochs has, for each partition, the leader epoch of the last offset that the dataset covers, or -1.
	// It shows a partition that was truncated and has grown again. It is empty if none is known.
	LeaderEpochs []int32 `json:"leader_epochs,omitempty"`
	// Lost words each gap that was skipped.
	Lost []string `json:"lost,omitempty"`
}
