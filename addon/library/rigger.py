"""The second Blender, as the command sees it. It is started when first needed, and again after a crash."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ...model.report import AssetError
from .jobs import Recipe, Result

REPLY = "physics-assets reply: "
"""It starts each line that is ours. Blender prints others."""


class StartError(AssetError):
    """No file is at fault, and none can be rigged."""


class Rigger:
    def __init__(self) -> None:
        self._process: subprocess.Popen[str] | None = None

    def rig(self, source: Path, output: Path, recipe: Recipe) -> Result:
        process = self._process or self._start()
        assert process.stdin is not None
        with suppress(OSError):
            print(json.dumps([str(source), str(output), asdict(recipe)]), file=process.stdin, flush=True)
        if reply := self._reply(process):
            return Result(**json.loads(reply))
        status = process.wait()
        self.close()
        ending = (status < 0 and signal.strsignal(-status)) or f"exit status {status}"
        return Result(f"Blender crashed on it ({ending}); the file may be damaged")

    def close(self) -> None:
        """A Blender that waits for a file ends by itself, and clears up its temporary files."""
        process, self._process = self._process, None
        if process:
            try:
                process.communicate(timeout=5)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def _start(self) -> "subprocess.Popen[str]":
        script, bpy, environment = str(Path(__file__).with_name("rigger_main.py")), sys.modules.get("bpy"), {}
        command = [sys.executable, "-P", script]
        if bpy and not bpy.app.module:
            from ..runtime import cache_folder

            command = [bpy.app.binary_path, "--background", "--factory-startup", "--python", script]
            environment = {"PHYSICS_ASSETS_CACHE": str(cache_folder())}
        # Blender's path has the extension's wheels on it.
        setup = json.dumps({"path": [str(Path(each).absolute()) for each in sys.path]})
        with tempfile.TemporaryFile() as log:
            try:
                self._process = subprocess.Popen(
                    [*command, "--", setup],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    env=os.environ | environment,
                    encoding="utf-8",
                    errors="replace",
                )
            except OSError as error:
                raise StartError(f"{command[0]} cannot be started: {error.strerror}") from error
            if not self._reply(self._process):
                self.close()
                log.seek(0)
                cause = log.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise StartError(f"a second Blender could not be started to read the files: {cause}")
        return self._process

    @staticmethod
    def _reply(process: "subprocess.Popen[str]") -> str:
        """Empty if the process has ended."""
        assert process.stdout is not None
        return next((line.partition(REPLY)[2] for line in process.stdout if REPLY in line), "")
