"""What a person sees and clicks: frames, commands, the widget and the magics."""
