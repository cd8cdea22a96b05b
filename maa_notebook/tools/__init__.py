"""What a tool is: its schema, its arguments, and the text and images of its result."""
