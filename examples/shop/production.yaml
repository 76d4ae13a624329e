# bot serve --config production.yaml
data_dir: .bot-production
datasources:
  warehouse:
    type: duckdb
    schemas: [shop.bronze, shop.silver, shop.gold]
variables:
  bronze: shop.bronze
  silver: shop.silver
  gold: shop.gold
  large_order: 5000
users:
  finance: {role: admin, slack: "${FINANCE_SLACK_ID}"}
slack:
  bot_token: "${SLACK_BOT_TOKEN}"
  app_token: "${SLACK_APP_TOKEN}"
  channel: "${SLACK_CHANNEL}"
