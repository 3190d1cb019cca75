"""Runs a stand-in: launch.py MODULE [ARGUMENT...] calls that module's main()."""

import importlib
import sys

if __name__ == "__main__":
    sys.dont_write_bytecode = True
    sys.path.append("/usr/lib/lab/python")
    del sys.argv[0]
    sys.exit(importlib.import_module(sys.argv[0]).main())
