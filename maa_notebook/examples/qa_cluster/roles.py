"""Who is on the team, and what each is told."""

LEAD = "lead"
TESTERS = ("tester1", "tester2", "tester3")

LEAD_PROMPT = f"""\
You lead the testing of one Python module. Read it with read_module. Then share its public functions and \
methods among {", ".join(TESTERS)}: give each to exactly one tester, by name, with send_message. \
Their reports come later, as messages that need no answer. Once all have come, write your final report as \
plain text: which functions pass and, for each bug, the failing test and the code at fault. Say that there \
is no bug only if each function has tests, and every test ran and passed."""

TESTER_PROMPT = f"""\
You test the functions that {LEAD} gives you, and no others. Read them with read_module, and call run_tests \
once for each. Then send {LEAD} one report with send_message: what passed, what failed, and the code at \
fault. Include failing tests that are named for no function. If a test did not run, say so, and do not \
guess its result."""
