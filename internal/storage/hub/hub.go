// Package hub knows where the Hugging Face Hub is and who asks it, by the same variables as huggingface_hub.
package hub

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Endpoint returns the Hub's address.
func Endpoint() string {
	return strings.TrimSuffix(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/")
}

// IsOffline reports whether the user forbids requests to it.
func IsOffline() bool { return isSet("HF_HUB_OFFLINE") }

// CacheDir returns the folder of huggingface_hub's downloads.
func CacheDir() string { return pathIn("HF_HUB_CACHE", filepath.Join(home(), "hub")) }

func home() string {
	return pathIn("HF_HOME", filepath.Join(pathIn("XDG_CACHE_HOME", "~/.cache"), "huggingface"))
}

func isSet(variable string) bool {
	return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv(variable)))
}

// pathIn returns that of an environment variable, in which ~/ is the user's folder.
func pathIn(variable, otherwise string) string {
	path := cmp.Or(os.Getenv(variable), otherwise)
	if rest, isOwn := strings.CutPrefix(path, "~/"); isOwn {
		user, _ := os.UserHomeDir() // without one, it is in the working folder
		return filepath.Join(user, rest)
	}
	return path
}

const noImplicitToken = "HF_HUB_DISABLE_IMPLICIT_TOKEN"

func token() string {
	if isSet(noImplicitToken) {
		return ""
	}
	saved, _ := os.ReadFile(pathIn("HF_TOKEN_PATH", filepath.Join(home(), "token"))) // most users have none
	return strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(saved)))
}

// Remedy words what a user can do whom the Hub has denied something.
func Remedy() string {
	if isSet(noImplicitToken) {
		return noImplicitToken + " keeps any token from being sent"
	} else if token() == "" {
		return "set HF_TOKEN"
	}
	return "HF_TOKEN may lack access"
}

// WithToken returns a transport that gives the token to the Hub alone. A redirect or a link to another host or port goes without.
func WithToken(base http.RoundTripper) http.RoundTripper { return transport{base} }

type transport struct{ base http.RoundTripper }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	own, err := url.Parse(Endpoint())
	if err == nil && own.Scheme == request.URL.Scheme && own.Host == request.URL.Host && token() != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+token())
	}
	return t.base.RoundTrip(request)
}
