# For `bot eval --config prompts/bot.yaml prompts/requests.jsonl`, which sends no SQL. Add `llm` to score a model too.
data_dir: ../.bot/eval
jobs_dir: jobs
datasources:
  warehouse: {type: duckdb}
