"""The verbs of the Python API, a file for each area. They delegate and hold no algorithm."""
