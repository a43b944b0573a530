"""The automatic model: it fits models of many forms, and averages the few that earn a weight."""
