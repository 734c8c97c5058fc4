package transforms

// A worker on a cluster reads and writes buckets, whatever else its program imports.
import _ "github.com/recordmill/recordmill/buckets"
