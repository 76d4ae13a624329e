# BOT_FOLDER=/path/to/folder docker compose -f deploy/compose.yaml up -d
# The folder is one that `bot init` wrote. Its .env, if there is one, holds the variables that bot.yaml names.
name: medallion-bot
services:
  bot:
    image: medallion-bot
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [serve, --config, /srv/bot/bot.yaml, --listen, ":8080"]
    env_file:
      - {path: "${BOT_FOLDER:?set it to the whole path of the folder with bot.yaml}/.env", required: false}
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - {type: bind, source: "${BOT_FOLDER}/bot.yaml", target: /srv/bot/bot.yaml, read_only: true, bind: {create_host_path: false}}
      - {type: bind, source: "${BOT_FOLDER}/jobs", target: /srv/bot/jobs, read_only: true, bind: {create_host_path: false}}
      - {type: bind, source: "${BOT_FOLDER}/landing", target: /srv/bot/landing, read_only: true, bind: {create_host_path: true}}
      - {type: volume, source: data, target: /srv/bot/.bot}
    restart: unless-stopped
    stop_grace_period: 40s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
volumes:
  data:
