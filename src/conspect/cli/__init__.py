"""The command line: arguments in, results out. It holds no logic of its own."""
