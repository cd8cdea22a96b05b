"""All that the coach says, in English and in Chinese."""

from collections.abc import Iterable

from ...core.names import unknown_name

LANGUAGES = ("en", "zh")

_PHRASES = {
    "comma": (", ", "、"),
    "none": ("none", "无"),
    # The experts, and their prompts.
    "economy": ("Economy", "经济"),
    "power": ("Power", "战力"),
    "position": ("Position", "站位"),
    "economy_role": (
        "You coach the economy of a Teamfight Tactics player: when to save, level and roll. Trust the "
        "facts that you are given. Answer in English, in two short paragraphs that start with **Gold:** and "
        "**Upgrades:**.",
        "你是云顶之弈的经济教练，负责判断何时存钱、升级和搜牌。以给出的事实为准。"
        "请用中文回答，写两小段，分别以 **金币：** 和 **升星：** 开头。",
    ),
    "power_role": (
        "You coach the items and traits of a Teamfight Tactics player. Trust the facts that you are given. "
        "Answer in English, in two short paragraphs that start with **Items:** and **Traits:**.",
        "你是云顶之弈的战力教练，负责装备和羁绊。以给出的事实为准。"
        "请用中文回答，写两小段，分别以 **装备：** 和 **羁绊：** 开头。",
    ),
    "position_role": (
        "You coach the positioning of a Teamfight Tactics player. Rows 1 and 2 are the back, and rows 3 and "
        "4 the front. Give each carry a protected place in the back. Trust the facts that you are given. "
        "Answer in English, in two short paragraphs that start with **Carries:** and **Lines:**.",
        "你是云顶之弈的站位教练。第 1、2 排是后排，第 3、4 排是前排。请为每个主力安排受保护的后排位置。"
        "以给出的事实为准。请用中文回答，写两小段，分别以 **主力：** 和 **阵型：** 开头。",
    ),
    "question": (
        "My board: {summary}\n{units}\n\nFacts:\n{findings}\n\nWhat should I do next? The facts as data:",
        "我的棋盘：{summary}\n{units}\n\n事实：\n{findings}\n\n下一步该怎么做？事实数据如下：",
    ),
    "unit": (
        "- {name}: star {star}, cost {cost}, row {row}, items: {items}",
        "- {name}：{star} 星，{cost} 费，第 {row} 排，装备：{items}",
    ),
    # Findings.
    "early": ("early", "前期"),
    "mid": ("mid", "中期"),
    "late": ("late", "后期"),
    "low": ("low", "偏低"),
    "fair": ("fair", "一般"),
    "good": ("good", "良好"),
    "front": ("front", "前排"),
    "back": ("back", "后排"),
    "phase": ("Phase: {phase}, at team size {size}.", "阶段：{phase}，人口 {size}。"),
    "stars": ("Average star level: {average:.2f}, which is {rating}.", "平均星级：{average:.2f}，{rating}。"),
    "carries": (
        "Carries without items (cost {cost} or more in the {phase} phase): {names}.",
        "没有装备的主力（{phase}按 {cost} 费及以上计）：{names}。",
    ),
    "near_tier": (
        "{trait} has {count} of the {next_tier} units for its next tier.",
        "{trait} 现有 {count} 个单位，下一档需要 {next_tier} 个。",
    ),
    "unknown_traits": (
        "Not in the table of tiers, and so not judged: {names}.",
        "羁绊档位表中没有，因此未作判断：{names}。",
    ),
    "lines": ("Units: {front} in the front, {back} in the back.", "前排 {front} 个单位，后排 {back} 个。"),
    "thin_line": ("Warning: the {line} has fewer than two units.", "警告：{line}少于两个单位。"),
    "carries_in_front": (
        "Exposed, and in need of a protected back-row place: {names}.",
        "暴露在前排，需要受保护的后排位置：{names}。",
    ),
    "carries_in_back": ("To keep protected in the back: {names}.", "应留在后排并加以保护：{names}。"),
    # The drawing.
    "row": ("Row {row}", "第 {row} 排"),
    "cost": ("cost {cost}", "{cost} 费"),
    "no_items": ("no items", "无装备"),
    # What the script advises in place of a model.
    "gold_early": (
        "**Gold:** Save for interest, and do not roll yet.",
        "**金币：** 先存钱吃利息，暂不搜牌。",
    ),
    "gold_mid": (
        "**Gold:** Keep your interest, and spend the rest on reaching eight units.",
        "**金币：** 保住利息，多余的钱用来升到八人口。",
    ),
    "gold_late": ("**Gold:** Saving has done its work. Spend it now.", "**金币：** 不必再存，现在就花。"),
    "stars_low": ("**Upgrades:** Buy every pair that the shop offers.", "**升星：** 商店里的对子都买下。"),
    "stars_fair": ("**Upgrades:** Finish the pairs that you hold.", "**升星：** 先把手里的对子合成。"),
    "stars_good": (
        "**Upgrades:** Your stars are enough, so look for costlier units.",
        "**升星：** 星级已经够用，去找更高费的棋子。",
    ),
    "equip": ("**Items:** Give your next items to {names}.", "**装备：** 接下来的装备优先给 {names}。"),
    "equipped": ("**Items:** No carry is waiting for one.", "**装备：** 没有主力缺装备。"),
    "add_units": (
        "**Traits:** {trait} is the closest, so add {gap} more for it.",
        "**羁绊：** {trait} 最接近下一档，再补 {gap} 个即可。",
    ),
    "no_near_tier": ("**Traits:** I see no tier within reach.", "**羁绊：** 没有发现接近下一档的羁绊。"),
    "shelter": (
        "**Carries:** Use the corners of row 1, behind a sturdy unit, for {names}.",
        "**主力：** {names} 应站在第 1 排的角落，前面放一个能扛的单位。",
    ),
    "no_carries": ("**Carries:** None needs a new place.", "**主力：** 无需调整。"),
    "reinforce": ("**Lines:** Put your next unit in the {line}.", "**阵型：** 下一个单位放到{line}。"),
    "balanced": ("**Lines:** Both are strong enough.", "**阵型：** 前后排人数都够。"),
}


class Phrasebook:
    def __init__(self, language: str) -> None:
        if language not in LANGUAGES:
            raise unknown_name("language", language, LANGUAGES)
        self._column = LANGUAGES.index(language)

    def __call__(self, key: str, /, **values: object) -> str:
        return _PHRASES[key][self._column].format(**values)

    def listing(self, names: Iterable[str]) -> str:
        return self("comma").join(names) or self("none")
