from distributed import Client
from team import instructed

from maa_notebook import sweep_sync

if __name__ == "__main__":
    with Client(n_workers=1, host="127.0.0.1", scheduler_port=0, dashboard_address="127.0.0.1:0") as client:
        rows = sweep_sync(instructed, {"reply": ["A", "B"]}, executor=client.get_executor(), progress=False)
    assert list(rows.alice_last_text) == ["A", "B"]
