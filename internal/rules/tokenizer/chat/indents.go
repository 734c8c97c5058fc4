package chat

import (
	"strings"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

// withoutIndents does what Jinja's lstrip_blocks does: it drops the blanks before a tag or comment that begins a line.
// The library's own setting also drops those between two tags on one line.
func withoutIndents(source string, settings *config.Config) string {
	// The lexer counts positions after this change.
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	var kept strings.Builder
	done := 0
	for stream := tokens.LexAll(source, settings); !stream.End(); {
		token := stream.Next()
		if token.Type != tokens.BlockBegin && token.Type != tokens.CommentBegin || strings.HasSuffix(token.Val, "+") {
			continue
		}
		before := strings.TrimRight(source[:token.Pos], " \t")
		if before == "" || strings.HasSuffix(before, "\n") {
			kept.WriteString(before[done:])
			done = token.Pos
		}
	}
	return kept.String() + source[done:]
}
