# Runs a program from the PATH; by itself, GN can only run a script.
exec "$@"
