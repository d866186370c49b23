"""Print the JSON Schema: `python -m leaderboard.submissions > docs/submission.schema.json`."""

import json

from leaderboard.submissions.document import schema

print(json.dumps(schema(), indent=2))
