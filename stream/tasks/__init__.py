"""What a user asks for. The command line, the console and the Python API all call these."""
