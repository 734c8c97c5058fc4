//go:build cloud

package cloud

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/recordmill/recordmill/integration/internal/rig"
	"github.com/recordmill/recordmill/internal/storage"
	"github.com/recordmill/recordmill/internal/testkit/archivetest"
)

func TestEveryCommandPrintsWhatItDoesLocally(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		flags := []string{"--shuffle", "--num_shards=3", "--compression=gzip"}
		bucket, local := cloud.NewBucket(t, rig.Sample()), rig.Shell{Dir: rig.Sample().OnDisk(t)}
		if report := shell.Run(t, "check", "--spec="+bucket.URL("spec.yaml"), "--json").Reports("checked"); report.Records != 600 {
			t.Errorf("check saw %d records, want 600", report.Records)
		}
		shell.Run(t, bucket.Build(flags...)...).Reports("built")
		local.Run(t, append(flags, "--spec=spec.yaml", "--output=out")...).Succeeds()
		rig.SameDataset(t, bucket.Read("out"), rig.ReadFolder(t, filepath.Join(local.Dir, "out")))
		for _, call := range [][2]string{
			{"cat", "out"}, {"cat", "out/sample-test.tfrecord-00001-of-00003"}, {"verify", "out"}, {"inspect", "out"}, {"infer", "data/a.jsonl"},
		} {
			t.Run(call[0], func(t *testing.T) {
				relative := strings.NewReplacer(bucket.URL(""), "", local.Dir+"/", "", `"`, "") // infer quotes a URL
				got := relative.Replace(shell.Run(t, call[0], bucket.URL(call[1])).Succeeds().Stdout)
				if want := relative.Replace(local.Run(t, call[:]...).Succeeds().Stdout); got != want || got == "" {
					t.Errorf("got\n%.2000s\nwant\n%.2000s", got, want)
				}
			})
		}
		const shard = "sample-train.tfrecord-00001-of-00003"
		damaged := bucket.Read("out")[shard]
		damaged[len(damaged)/2]++
		bucket.Write(rig.Files{"out/" + shard: damaged})
		if result := shell.Run(t, "verify", bucket.URL("out")); result.Code != 1 || !strings.Contains(result.String(), shard) {
			t.Errorf("want verify to name the damaged shard, got %s", result)
		}
	})
}

func TestArrayRecordIsWrittenAndReadByIndex(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		flags, bucket := []string{"--container=array_record", "--num_shards=2"}, cloud.NewBucket(t, rig.Sample())
		shell.Run(t, bucket.Build(flags...)...).Reports("built")
		rig.SameDataset(t, bucket.Read("out"), rig.Sample().BuildLocally(t, flags...))
		lines := strings.SplitAfter(shell.Run(t, "cat", bucket.URL("out")).Succeeds().Stdout, "\n")
		if got := shell.Run(t, "cat", bucket.URL("out"), "--index=345").Succeeds().Stdout; got != lines[345] {
			t.Errorf("got %s, want %s", got, lines[345])
		}
	})
}

func TestArchivesAreReadInPlace(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		files := rig.Files{"spec.yaml": []byte("{name: notes, input: {paths: 'data/*/*.jsonl'}, features: {note: {type: file}}}")}
		members := map[string]string{"notes.jsonl": `{"note": "b/1.bin"}` + "\n" + `{"note": "a.bin"}`, "a.bin": "A", "b/1.bin": strings.Repeat("B", 3<<20)}
		unpacked := maps.Clone(files)
		for _, name := range []string{"1.zip", "2.tar", "3.tar.gz"} {
			files["data/"+name] = archivetest.Make(name, archivetest.Sorted(members)...)
			for member, content := range members {
				unpacked["data/"+name+"/"+member] = []byte(content)
			}
		}
		files["spec.yaml"] = bytes.Replace(files["spec.yaml"], []byte("*/"), []byte("{*.zip,*.tar,*.tar.gz}/"), 1)
		bucket := cloud.NewBucket(t, files)
		shell.Run(t, bucket.Build()...).Reports("built")
		shell.Run(t, bucket.Build()...).Reports("up_to_date")
		const shard = "notes-train.tfrecord-00000-of-00001"
		if got := bucket.Read("out")[shard]; len(got) < 9<<20 || !bytes.Equal(got, unpacked.BuildLocally(t)[shard]) {
			t.Errorf("the shard has %d bytes, and is not that of the folders", len(got))
		}
	})
}

func TestMoreObjectsThanOnePageLists(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		files := rig.Files{"spec.yaml": []byte(rig.Spec)}
		for i := range 1100 {
			files[fmt.Sprintf("data/%04d.jsonl", i)] = rig.Records(i, 1, 8)
		}
		bucket := cloud.NewBucket(t, files)
		if report := shell.Run(t, bucket.Build()...).Reports("built"); report.Records != 1100 {
			t.Errorf("got %d records, want 1100", report.Records)
		}
		rig.SameDataset(t, bucket.Read("out"), files.BuildLocally(t))
	})
}

func TestOddKeys(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		files := rig.Files{"spec.yaml": []byte(rig.Spec)}
		for i, name := range []string{"a b", "a+b", "100%", "a%20b", "a#b", "why?", "dt=1&x", "日本語", "a[1]", "{a,b}", "a*", `"it's"`, "a:b@c", "tab\there"} {
			files["data/"+name+".jsonl"] = rig.Records(10*i, 10, 8)
		}
		const output = "out put+1/é#50%?x=y"
		bucket := cloud.NewBucket(t, files)
		shell.Run(t, bucket.Build("--output="+bucket.URL(output+"/"))...).Reports("built")
		rig.SameDataset(t, bucket.Read(output), files.BuildLocally(t))
		shell.Run(t, "verify", bucket.URL(output)).Succeeds()
	})
}

func TestUpToDateThenOverwrite(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		files := rig.Sample()
		bucket := cloud.NewBucket(t, files)
		shell.Run(t, bucket.Build("--num_shards=3")...).Reports("built")
		shell.Run(t, bucket.Build("--num_shards=3")...).Reports("up_to_date")
		old := bucket.Read("out")

		bucket.Write(rig.Files{"data/b.jsonl": []byte(rig.BadRecord)})
		shell.Run(t, bucket.Build("--num_shards=3")...).Fails(2, "b.jsonl", "--overwrite")
		shell.Run(t, bucket.Build("--overwrite")...).Fails(1, "b.jsonl:1:")
		if !maps.EqualFunc(bucket.Read("out"), old, bytes.Equal) {
			t.Error("a failed overwrite changed the folder")
		}

		files["data/b.jsonl"] = rig.Records(1000, 50, 8)
		bucket.Write(files)
		shell.Run(t, bucket.Build("--overwrite", "--num_shards=2")...).Reports("built")
		rig.SameDataset(t, bucket.Read("out"), files.BuildLocally(t, "--num_shards=2"))
	})
}

func TestAppendTouchesOnlyWhatIsNew(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		bucket, local := cloud.NewBucket(t, rig.Sample()), rig.Shell{Dir: rig.Sample().OnDisk(t)}
		shell.Run(t, bucket.Build("--append")...).Reports("built")
		local.Run(t, "--spec=spec.yaml", "--output=out", "--append").Succeeds()

		added := rig.Files{"data/c.jsonl": rig.Records(600, 100, 8)}
		bucket.Write(added)
		watched := cloud.Proxy(t, func(w http.ResponseWriter, r rig.Request, server http.Handler) {
			if r.Reads("data/a.jsonl") || strings.Contains(r.Target, "tfrecord-00000") {
				t.Errorf("the append asked for %s %s", r.Method, r.Target)
			}
			server.ServeHTTP(w, r.Request)
		})
		if report := watched.Run(t, bucket.Build("--append")...).Reports("appended"); report.Records != 100 {
			t.Errorf("appended %d records, want 100", report.Records)
		}
		shell.Run(t, bucket.Build("--append")...).Reports("up_to_date")
		local.Run(t, "--spec=spec.yaml", "--output=out", "--append", "--input="+filepath.Join(added.OnDisk(t), "data")).Succeeds()
		rig.SameDataset(t, bucket.Read("out"), rig.ReadFolder(t, filepath.Join(local.Dir, "out")))
	})
}

func TestARenamedInputIsNotAddedAgain(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		bucket := cloud.NewBucket(t, rig.Sample())
		shell.Run(t, bucket.Build("--append")...).Reports("built")
		old := bucket.URL("data/a.jsonl")
		if err := cmp.Or(storage.Place(t.Context(), old, bucket.URL("data/renamed.jsonl")), storage.Remove(t.Context(), old)); err != nil {
			t.Fatal(err)
		}
		shell.Run(t, bucket.Build("--append")...).Reports("up_to_date")
	})
}

func TestMissingBucketGivesOneLine(t *testing.T) {
	onEachCloud(t, func(t *testing.T, cloud *rig.Cloud) {
		local, missing := rig.Shell{Dir: rig.Sample().OnDisk(t)}, cloud.Scheme+"://no-such-bucket"
		for _, args := range [][]string{
			{"--spec=spec.yaml", "--output=" + missing + "/out"},
			{"--spec=spec.yaml", "--input=" + missing + "/*.jsonl"},
			{"--spec=" + missing + "/spec.yaml"},
			{"cat", missing + "/out"},
			{"verify", missing + "/out"},
		} {
			local.Run(t, args...).Fails(1, "the bucket "+missing+" does not exist")
		}
	})
}

func TestMissingCredentialsGiveOneLine(t *testing.T) {
	dir := rig.Sample().OnDisk(t)
	noAccount := httptest.NewServer(http.NotFoundHandler())
	defer noAccount.Close()
	for name, test := range map[string]struct {
		output, want string
		env          []string
	}{
		"no keys":   {"s3://ready/out", "no AWS credentials", []string{"AWS_ACCESS_KEY_ID=", "AWS_SECRET_ACCESS_KEY="}},
		"wrong key": {"s3://ready/out", "SignatureDoesNotMatch", []string{"AWS_SECRET_ACCESS_KEY=wrong"}},
		"no key file": {"gs://any/out", "no Google Cloud credentials", []string{
			"STORAGE_EMULATOR_HOST=", "GOOGLE_APPLICATION_CREDENTIALS=" + filepath.Join(dir, "missing.json"),
		}},
		"no service account": {"gs://any/out", "no Google Cloud credentials", []string{
			"STORAGE_EMULATOR_HOST=", "GCE_METADATA_HOST=" + noAccount.Listener.Addr().String(),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			if result := (rig.Shell{Dir: dir, Env: test.env}).Run(t, "--spec=spec.yaml", "--output="+test.output).Fails(1, test.want); result.Stdout != "" {
				t.Errorf("standard output has %q", result.Stdout)
			}
		})
	}
}

func TestUnknownSchemeIsAWrongCall(t *testing.T) {
	local := rig.Shell{Dir: rig.Sample().OnDisk(t)}
	for _, args := range [][]string{
		{"--spec=spec.yaml", "--output=gcs://b/out"}, {"--spec=spec.yaml", "--input=gcs://b/*"}, {"--spec=gcs://b/s.yaml"},
		{"cat", "gcs://b/out"}, {"verify", "gcs://b/out"}, {"inspect", "gcs://b/out"}, {"infer", "gcs://b/a.jsonl"},
	} {
		local.Run(t, args...).Fails(2, "unknown scheme gcs://")
	}
}
