"""Puts the program into the wheel. GOOS and GOARCH choose another platform than this one."""

import os
import shutil
import subprocess
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The program is static, so it runs with any C library.
PLATFORM_TAGS = {
    ("linux", "amd64"): "manylinux2014_x86_64.musllinux_1_1_x86_64",
    ("linux", "arm64"): "manylinux2014_aarch64.musllinux_1_1_aarch64",
    ("darwin", "amd64"): "macosx_12_0_x86_64",
    ("darwin", "arm64"): "macosx_12_0_arm64",
}


class Hook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("go"):
            raise SystemExit("Recordmill's source needs Go on the PATH; a wheel from make dist does not")
        system, processor = subprocess.check_output(["go", "env", "GOOS", "GOARCH"], text=True).split()
        if (system, processor) not in PLATFORM_TAGS:
            raise SystemExit(
                f"Recordmill runs on Linux and macOS, for amd64 and arm64, and this is {system}/{processor}"
            )
        self.scratch = tempfile.TemporaryDirectory()
        program = f"{self.scratch.name}/recordmill"
        link = f"-ldflags=-s -w -X main.version={os.environ.get('RECORDMILL_VERSION', self.metadata.version)}"
        command = ["go", "build", "-tags=disable_grpc_modules", "-buildvcs=false", link, "-o", program, "./pipeline"]
        subprocess.run(command, cwd=self.root, env=os.environ | {"CGO_ENABLED": "0"}, check=True)
        build_data["force_include"][program] = "recordmill/bin/recordmill"
        build_data["tag"], build_data["pure_python"] = "py3-none-" + PLATFORM_TAGS[system, processor], False
