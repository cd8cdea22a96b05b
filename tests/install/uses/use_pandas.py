from team import instructed

from maa_notebook import sweep_sync

rows = sweep_sync(instructed, {"reply": ["A", "B"]}, progress=False)
assert list(rows.alice_last_text) == ["A", "B"]
assert list(instructed().to_dataframe().content) == ["Say hello."]
