"""Times nnrt beside other runtimes. Run `python -m bench --help` in the project's root."""
