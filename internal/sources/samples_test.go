package sources_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"testing"

	"github.com/recordmill/recordmill/internal/testkit/buildtest"
	"github.com/recordmill/recordmill/tfrecord"
)

func withFiles(t *testing.T, spec string, files map[string]string) *buildtest.Project {
	p := buildtest.New(t, spec)
	for name, content := range files {
		p.Write("in/" + name)
		if err := os.WriteFile(filepath.Join(p.Dir, "in", name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return p
}

func TestTheFilesOfAFolderArePairedByTheirKeys(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte("more"))
	_ = w.Close()
	const spec = `input: {paths: in, format: webdataset}
features: {key: {dtype: string, from: __key__}, image: bytes, txt: string, more: {dtype: string, from: b.txt.gz, optional: true}}`
	p := withFiles(t, spec, map[string]string{
		"00000/a.jpg": "1", "00000/a.txt": "\ufeffone", "00000/a.b.txt.gz": zipped.String(),
		"00000/b.v2.PNG": "2", "00000/b.v2.txt": "two", "00000.parquet": "", "00000_stats.json": "{}",
	})
	p.Options.Sync = true
	p.Build()
	first := `{"key":"00000/a","image":{"b64":"MQ=="},"txt":"one","more":"more"}`
	p.Want("train", first, `{"key":"00000/b.v2","image":{"b64":"Mg=="},"txt":"two"}`)

	p.Write("in/00000/b.v2.txt", "new")
	p.Build()
	p.Want("train", first, `{"key":"00000/b.v2","image":{"b64":"Mg=="},"txt":"new\n"}`)

	p.Write("in/00000/a.png")
	p.Fails("both a .jpg and a .png")
}

func TestPerFileMakesARecordOfEachArray(t *testing.T) {
	const header = "{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }\n"
	array := "\x93NUMPY\x01\x00" + string(rune(len(header))) + "\x00" + header
	p := withFiles(t, "input: {paths: in, per_file: true}\nfeatures: {value: {dtype: uint8, shape: [2]}, folder: string}",
		map[string]string{"cat/1.npy": array + "\x01\x02", "dog/1.npy": array + "\x03\x04", "dog/2.npy": array})
	p.Fails("dog/2.npy", "cut off")
	p.Remove("in/dog/2.npy")
	p.Build()
	p.Want("train", `{"value":[1,2],"folder":"cat"}`, `{"value":[3,4],"folder":"dog"}`)
}

func TestAContainerMayHoldJSON(t *testing.T) {
	p := withFiles(t, "features: {id: int64}", map[string]string{"a.tfrecord": string(tfrecord.Append(nil, []byte(`{"id": 5}`)))})
	p.Build()
	p.Want("train", ids(5)...)
}

func TestAFileWithTwoPossiblePartnersIsRefused(t *testing.T) {
	for _, c := range []struct{ format, one, another, partner string }{
		{"masks", "images/a.jpg", "images/a.png", "masks/a.png"},
		{"masks", "masks/a.bmp", "masks/a.png", "images/a.jpg"},
		{"masks", "masks/a_mask.png", "masks/a_gt.png", "images/a.jpg"},
		{"masks", "masks/a.png", "masks/a_mask.png", "images/a.jpg"},
		{"voc", "Annotations/a.xml", "JPEGImages/a.xml", "JPEGImages/a.jpg"},
		{"voc", "JPEGImages/a.jpg", "JPEGImages/a.png", "Annotations/a.xml"},
	} {
		spec := "input: {paths: in, format: " + c.format + "}\nfeatures: {name: string}"
		p := withFiles(t, spec, map[string]string{c.one: "1", c.another: "2", c.partner: "3"})
		p.Fails(c.one+" and ", c.another+" both go with ", c.partner)
	}
	twoFolders := map[string]string{"images/a.jpg": "1", "masks/a.png": "2", "labels/a.png": "3"}
	withFiles(t, "input: {paths: in, format: masks}\nfeatures: {name: string}", twoFolders).Fails("masks and ", "labels both go with ")
}
