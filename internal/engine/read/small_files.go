package read

import (
	"cmp"
	"io"

	"github.com/recordmill/recordmill/internal/sources"
	"github.com/recordmill/recordmill/internal/sources/feed"
	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/support/panics"
)

// Small files that are one record each share a turn, since taking turns and writing would cost more than reading them.
const (
	mostFilesInTurn = 64
	mostBytesInTurn = 4 * feed.ChunkSize
	// turnsLeftPerThread keeps the last turns short, so that no thread idles while another has many slow files.
	turnsLeftPerThread = 4
)

// takeSmallFiles returns the next pieces, if several can share a turn.
func (j *job) takeSmallFiles() sources.Range {
	most := min(mostFilesInTurn, len(j.pieces)/(turnsLeftPerThread*j.pool.Threads))
	if most < 2 || j.current != nil || j.pool.Limit > 0 {
		return nil
	}
	variant, err := j.pool.VariantFor(j.ctx, j.pieces[0].File)
	if err != nil {
		return nil // opening the file meets it again
	}
	source, count, room := j.pieces[0].Source, 0, int64(mostBytesInTurn)
	for ; count < most; count++ {
		file := &j.pieces[count].File
		room -= file.Weight()
		if room < 0 || file.Source != source || file.IsPipe || file.Access == archive.InOrder || !sources.IsOneRecord(*file, variant.Settings) {
			break
		}
	}
	if count < 2 {
		return nil
	}
	files := j.pieces[:count]
	j.pieces = j.pieces[count:]
	return files
}

// runSmallFiles fills a result from its files, up to the first that fails.
func (f *feeder) runSmallFiles(w *feed.Workspace, r *result) {
	files := r.smallFiles
	for i := 0; i < len(files) && r.err == nil && f.job.fail(nil) && !f.hasTooManyRejects(); i++ {
		if r.piece, r.err = f.job.open(&files[i]); r.err == nil {
			f.feedWhole(w, r)
		}
	}
	f.handOver(r)
}

func (f *feeder) feedWhole(w *feed.Workspace, r *result) {
	for r.err == nil {
		var chunk feed.Chunk
		// Only here is io.EOF the file's end. From a chunk it means that the file has shrunk.
		if r.err = panics.Catch(func() (err error) { chunk, err = r.piece.Next(w); return err }); r.err == io.EOF {
			r.err = nil
			break
		}
		f.feed(chunk, r)
		w.Release()
	}
	r.err = cmp.Or(r.err, r.piece.Close())
}
