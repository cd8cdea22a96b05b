import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maa_notebook.ui.readable import readable


def test_chinese_and_emoji_show_as_themselves():
    assert readable(json.dumps({"茶": "绿茶🍵"})) == '{"茶": "绿茶🍵"}'


@pytest.mark.parametrize(
    "text", [r'["\u202e\u200b\u0022\ud83d"]', r'["C:\\u7eff"]', r'pattern = "[\u4e00-\u9fff]"']
)
def test_invisible_characters_real_backslashes_and_code_keep_their_escapes(text):
    assert readable(text) == text


@given(st.lists(st.text(st.characters() | st.sampled_from('\\u7ef"绿'))))
def test_readable_json_means_the_same(texts):
    assert json.loads(readable(json.dumps(texts))) == json.loads(json.dumps(texts))
