"""Messages, events and their fold. No IO and no asyncio."""
