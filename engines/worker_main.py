"""The program of the worker process: it answers the requests of `worker.Worker` until the pipe closes.

It is run as a script, because an installed extension has a name, such as `bl_ext.user_default.physics_assets`, that
only Blender can import. Pickles use that name, so the package is loaded under it.
"""

import importlib.util
import json
import pickle
import sys
import traceback
from multiprocessing import connection
from pathlib import Path
from types import ModuleType


def load_package(name: str) -> None:
    parts = name.split(".")
    for above in (".".join(parts[:count]) for count in range(1, len(parts))):
        sys.modules[above] = ModuleType(above)
    spec = importlib.util.spec_from_file_location(name, Path(__file__).parents[1] / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


class Server:
    def __init__(self) -> None:
        self._guest: object = None

    def answer(self, message: bytes) -> bytes:
        try:
            return pickle.dumps((self._obey(message), None), pickle.HIGHEST_PROTOCOL)
        except Exception as error:
            error.add_note(f"In the worker process:\n{traceback.format_exc()}")
            return pickle.dumps((None, error))

    def _obey(self, message: bytes) -> object:
        verb, function, arguments, options = pickle.loads(message)
        if verb == "run":
            return function()
        if verb == "host":
            try:
                self._guest = function(*arguments, **options)
            except Exception as error:
                self._guest = error
            return None
        if isinstance(self._guest, Exception):
            raise self._guest
        return function(self._guest, *arguments, **options)


def main() -> None:
    setup = json.loads(sys.argv[1])
    # The path of this process alone. Blender's has the extension's wheels on it.
    sys.path[:] = setup["path"]
    load_package(setup["package"])
    importlib.import_module(f"{setup['package']}.engines.history")
    if sys.platform == "win32":
        pipe = connection.PipeConnection(setup["pipe"])
    else:
        pipe = connection.Connection(setup["pipe"])
    server = Server()
    try:
        pipe.send((None, None))
        while True:
            pipe.send_bytes(server.answer(pipe.recv_bytes()))
    except (EOFError, OSError):
        return


if __name__ == "__main__":
    main()
