package tokenizer

import "cmp"

// addSplitter reports whether the part begins by dropping white space.
func (t *Tokenizer) addSplitter(p *part) (dropsSpace bool, err error) {
	switch {
	case p.Behavior != "" && joins[p.Behavior] == nil:
		return false, unsupported("behavior", p.Behavior)
	case p.Type == "Sequence":
		return t.addSplitters(p.Pretokenizers)
	case t.isByteLevel && (p.Type == "ByteLevel" || p.Type == "Metaspace"):
		return false, unsupported("pre-tokenizer after ByteLevel", p.Type)
	case p.Type == "ByteLevel":
		t.addByteLevel(p)
		return false, nil
	case p.Type == "Metaspace":
		return false, t.addMetaspace(p)
	}
	own, err := p.splitter()
	if err != nil {
		return false, err
	}
	if t.isByteLevel {
		own = asWritten(own)
	}
	t.splitters = append(t.splitters, own)
	return p.Type == "WhitespaceSplit" || p.Type == "Whitespace" || p.Type == "BertPreTokenizer", nil
}

func (t *Tokenizer) addSplitters(parts []part) (dropsSpace bool, err error) {
	for i := range parts {
		drops, err := t.addSplitter(&parts[i])
		if err != nil {
			return false, err
		}
		dropsSpace = dropsSpace || drops && i == 0
	}
	return dropsSpace, nil
}

func isOnUnlessOff(setting *bool) bool { return setting == nil || *setting }

func (t *Tokenizer) addByteLevel(p *part) {
	t.isByteLevel = true
	if isOnUnlessOff(p.AddPrefixSpace) {
		t.splitters = append(t.splitters, marking(" ", "always", false))
	}
	if isOnUnlessOff(p.UseRegex) {
		t.splitters = append(t.splitters, scanGPT2)
		t.byteLevelStage = len(t.splitters)
	}
}

// prependScheme says before which words a Metaspace puts its mark.
func (p *part) prependScheme() string {
	if !isOnUnlessOff(p.AddPrefixSpace) {
		return "never"
	}
	return cmp.Or(p.PrependScheme, "always")
}

func (t *Tokenizer) addMetaspace(p *part) error {
	if stated := cmp.Or(p.PrependScheme, "always"); stated != "always" && stated != "first" && stated != "never" {
		return unsupported("prepend_scheme", stated)
	}
	scheme := p.prependScheme()
	t.marksFirst = t.marksFirst || scheme == "first"
	t.splitters = append(t.splitters, marking(cmp.Or(p.Replacement, spaceMark), scheme, isOnUnlessOff(p.Split)))
	return nil
}

// splitter returns that of a pre-tokenizer that leaves the text as it is.
func (p *part) splitter() (splitter, error) {
	behaviour := cmp.Or(p.Behavior, "Isolated")
	switch p.Type {
	case "WhitespaceSplit":
		return runs(0, false), nil
	case "Whitespace":
		return runs(wordPart, false), nil
	case "BertPreTokenizer":
		return runs(punctuation, true), nil
	case "Punctuation":
		return splitting(characters(punctuation), behaviour, false), nil
	case "Digits":
		if !p.IndividualDigits {
			behaviour = "Contiguous"
		}
		return splitting(characters(digit), behaviour, false), nil
	case "CharDelimiterSplit":
		return splitting(literal(p.Delimiter), "Removed", false), nil
	case "Split":
		if scan := scanners[p.Pattern.Regex]; scan != nil && (behaviour == "Isolated" || behaviour == "Removed" && p.Invert) {
			return scan, nil
		}
		find, err := p.Pattern.finder()
		return splitting(find, behaviour, p.Invert), err
	}
	return nil, unsupported("pre-tokenizer", p.Type)
}
