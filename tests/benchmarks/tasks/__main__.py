"""Call one task: `module.function`, its arguments as JSON, and a file for its results."""

import json
import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    name, arguments, destination = sys.argv[1:]
    module, function = name.split(".")
    task = getattr(import_module(f".{module}", __package__), function)
    Path(destination).write_text(json.dumps(task(*json.loads(arguments))))
