package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"time"
)

// A Lease is the right to write somewhere in a bucket, which ends unless it is
// renewed. Any process that has its fields can renew it.
//
// Leases are numbered files in one folder. A conditional write gives each number
// to one taker, and the highest number counts.
type Lease struct {
	Dir    string
	Number int
	Holder string
	Term   time.Duration
}

type leaseFile struct {
	Holder  string
	Expires time.Time
}

// ErrLeaseLost is the error for a lease that ran out and was taken over.
var ErrLeaseLost = errors.New("this build's lease ran out, and another build took over the output")

// TakeLease takes the lease in dir, or fails with ErrLocked. Its holder may take it again.
func TakeLease(ctx context.Context, dir, holder string, term time.Duration) (*Lease, error) {
	number, last, err := latestLease(ctx, dir)
	if err != nil {
		return nil, err
	}
	if last.Holder != holder && time.Now().Before(last.Expires) {
		return nil, fmt.Errorf("%w; if it has died, its lease ends at %s", ErrLocked, last.Expires.UTC().Format(time.RFC3339))
	}
	lease := &Lease{Dir: dir, Number: number + 1, Holder: holder, Term: term}
	// A write that was retried can fail against itself, so what counts is whose name is there.
	if err := lease.write(ctx, Exclusive); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := lease.Check(ctx); errors.Is(err, ErrLeaseLost) {
		return nil, ErrLocked
	} else if err != nil {
		return nil, err
	}
	return lease, nil
}

func latestLease(ctx context.Context, dir string) (number int, file leaseFile, err error) {
	infos, err := List(ctx, dir)
	for _, info := range infos {
		if n, err := strconv.Atoi(Base(info.Path)); err == nil {
			number = max(number, n)
		}
	}
	if err == nil && number > 0 {
		err = ignoreMissing(ReadJSON(ctx, Join(dir, strconv.Itoa(number)), &file))
	}
	return number, file, err
}

func (l *Lease) write(ctx context.Context, mode Mode) error {
	return WriteJSON(ctx, Join(l.Dir, strconv.Itoa(l.Number)), mode, leaseFile{l.Holder, time.Now().Add(l.Term)})
}

// Check fails with ErrLeaseLost unless the lease is still its holder's.
func (l *Lease) Check(ctx context.Context) error {
	_, last, err := latestLease(ctx, l.Dir)
	if err == nil && last.Holder != l.Holder {
		return ErrLeaseLost
	}
	return err
}

// RenewalInterval is how often to renew, so that several failures in a row do not lose the lease.
func (l *Lease) RenewalInterval() time.Duration { return l.Term / 8 }

// Renew starts a new term.
func (l *Lease) Renew(ctx context.Context) error {
	number, last, err := latestLease(ctx, l.Dir)
	switch {
	case err != nil:
		return err
	case last.Holder != l.Holder:
		return ErrLeaseLost
	case time.Until(last.Expires) > l.Term*3/4:
		// Another worker just did, and a bucket limits the writes to one name.
		return nil
	}
	current := Lease{Dir: l.Dir, Number: number, Holder: l.Holder, Term: l.Term}
	if err := current.write(ctx, Replace); err != nil {
		return err
	}
	return l.Check(ctx)
}

// Release ends the lease, unless it has been lost.
func (l *Lease) Release(ctx context.Context) error {
	number, last, err := latestLease(ctx, l.Dir)
	if last.Holder != l.Holder {
		return err
	}
	// The highest goes last, so that the lease holds until then.
	for n := 1; n <= number && err == nil; n++ {
		err = Remove(ctx, Join(l.Dir, strconv.Itoa(n)))
	}
	return err
}
