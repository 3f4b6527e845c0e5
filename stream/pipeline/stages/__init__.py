"""The detector, the enhancer and the recognizer, as plain classes without sockets."""
