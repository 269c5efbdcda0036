"""The schemas, writers and readers of logs and replays."""
