# MuJoCo's bindings are compiled, and come with no types.
from _typeshed import Incomplete

def __getattr__(name: str) -> Incomplete: ...
