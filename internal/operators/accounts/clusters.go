package accounts

// ClusterCounts names, from the smallest clusters of near-duplicates to the largest, the counts that a step has of them.
var ClusterCounts = []string{
	"clusters of 2", "clusters of 3 to 9", "clusters of 10 to 99", "clusters of 100 to 999", "clusters of 1,000 to 9,999", "clusters of 10,000 or more",
}

// ClustersOf returns the count for a cluster of so many records.
func ClustersOf(size int64) string {
	for i, most := range []int64{2, 9, 99, 999, 9999} {
		if size <= most {
			return ClusterCounts[i]
		}
	}
	return ClusterCounts[len(ClusterCounts)-1]
}
