package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/recordmill/recordmill/internal/storage/archive"
	"github.com/recordmill/recordmill/internal/storage/patient"
)

// IsWeb reports whether a path is an https:// or http:// one.
func IsWeb(path string) bool {
	return strings.HasPrefix(path, "https://") || strings.HasPrefix(path, "http://")
}

// web is the store of those. It has no folders. A file's version is its size and what its server tells versions by,
// or else a hash of its content.
type web struct{ readOnly }

const hashMark = "xxh3 "

func validatorOf(response *http.Response) string {
	// A server may weaken an ETag in some answers only.
	etag := strings.Trim(strings.TrimPrefix(response.Header.Get("ETag"), "W/"), `"`)
	return strings.ReplaceAll(cmp.Or(etag, response.Header.Get("Last-Modified")), memberMark, "")
}

// stat asks for the first byte, since a signed address is not valid for HEAD.
func (web) stat(ctx context.Context, path string) (Info, error) {
	response, err := get(patient.ForFirstContact(patient.ForDownload(ctx)), webTransport(), path, 0, 1)
	if err != nil {
		return Info{}, err
	}
	defer response.Body.Close() //nolint:errcheck // It is not wanted.
	if err := failureOf(response); err != nil {
		return Info{}, err
	}
	info, validator := Info{Path: path}, validatorOf(response)
	if _, info.Size = extentOf(response); response.StatusCode == http.StatusOK {
		info.Access = archive.FromStart
	}
	if info.Size < 0 || validator == "" {
		hash := xxh3.New()
		if info.Size, err = readAll(ctx, path, hash); err != nil {
			return Info{}, err
		}
		info.Access, validator = archive.FromStart, cmp.Or(validator, hashMark+strconv.FormatUint(hash.Sum64(), 16))
	}
	info.Version = fmt.Sprintf("%d-%s", info.Size, validator)
	return info, nil
}

func readAll(ctx context.Context, path string, w io.Writer) (size int64, _ error) {
	response, err := get(patient.ForDownload(ctx), webTransport(), path, 0, -1)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close() //nolint:errcheck // It has been read.
	if err := failureOf(response); err != nil {
		return 0, err
	}
	return io.Copy(w, response.Body)
}

func (web) list(context.Context, string, string, bool, func(Info) error) error { return nil }

func (w web) open(ctx context.Context, path, version string, offset, length int64) (io.ReadCloser, error) {
	if version == "" {
		info, err := w.stat(ctx, path)
		if err != nil {
			return nil, err
		}
		version = info.Version
	}
	digits, validator, _ := strings.Cut(version, "-")
	size, _ := strconv.ParseInt(digits, 10, 64) // stat has written it
	hash, isHashed := strings.CutPrefix(validator, hashMark)
	d := &download{ctx: ctx, ask: func(ctx context.Context, offset, end int64) (*http.Response, error) {
		response, err := get(ctx, webTransport(), path, offset, end)
		if err != nil {
			return nil, err
		}
		_, found := extentOf(response)
		err = failureOf(response)
		if errors.Is(err, fs.ErrNotExist) || err == nil && (found >= 0 && found != size || !isHashed && validatorOf(response) != validator) {
			err = ErrChanged
		}
		if err != nil {
			_ = response.Body.Close() // it is not wanted
		}
		return response, err
	}}
	content, err := d.start(offset, length, size)
	if err == nil && isHashed && offset == 0 && d.end == size {
		content = &hashedDownload{download: d, hash: xxh3.New(), want: hash}
	}
	return content, err
}

// A hashedDownload fails at its end unless it has had the content that was found first.
type hashedDownload struct {
	*download
	hash *xxh3.Hasher
	want string
}

func (h *hashedDownload) Read(p []byte) (int, error) {
	n, err := h.download.Read(p)
	_, _ = h.hash.Write(p[:n]) // a hash takes all
	if h.offset == h.end && strconv.FormatUint(h.hash.Sum64(), 16) != h.want {
		return 0, ErrChanged
	}
	return n, err
}

// withWholeQuery escapes the slashes in a URL's query, so that they are not taken for folders.
func withWholeQuery(path string) string {
	address, query, hasQuery := strings.Cut(path, "?")
	if !hasQuery {
		return path
	}
	return address + "?" + strings.ReplaceAll(query, "/", "%2F")
}

// signatureParameter matches those with which clouds sign a URL.
var signatureParameter = regexp.MustCompile(`(?i)^(x-amz-.*|x-goog-.*|awsaccesskeyid|googleaccessid|signature|expires|policy|key-pair-id|` +
	`sig|s[eprstv]|spr|sk(e|s|t|v|oid|tid)|(access_)?token|api_?key)$`)

// withoutSignature takes those out of the query of a URL, or of the archive that it leads through.
func withoutSignature(path string) string {
	address, rest, hasQuery := strings.Cut(path, "?")
	if !hasQuery {
		return path
	}
	query, member, isInArchive := strings.Cut(rest, "/")
	kept := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		name, _ = url.QueryUnescape(name) // a name that is none is kept
		return signatureParameter.MatchString(name)
	})
	address = strings.TrimSuffix(address+"?"+strings.Join(kept, "&"), "?")
	if isInArchive {
		return address + "/" + member
	}
	return address
}
