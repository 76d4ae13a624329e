# Words that mean the same. $NAME in the other files stands for them.
starting: run|start|trigger|launch|execute|exec|kickoff|kick-off|kickstart|kick-start|fire|begin|initiate|invoke|submit|queue|enqueue|do|perform
schedule: schedule|schedules|scheduling|scheduler|cron|timer|scheduled|automatic
rerunning: rerun|retry|restart|redo|repeat|retrigger|relaunch|resubmit|reexecute|re-execute|re-trigger|re-try|reattempt
stopping: cancel|stop|abort|kill|halt|terminate|interrupt
alerts: alerts|alert|alerting|alarms|notifications|notification|notifying|pages|paging|pings|pinging|warnings|noise|messages|spam|spamming|nagging|bugging
telling: tell|ping|notify|alert|dm|message|text|poke|inform|update|warn|nudge|buzz|msg|holler|shout|yell|hit|wake
ending: finishes|finished|completes|complete|completed|done|ends|ended|over|through|succeeds|fails|stops|lands|passes|ready|breaks|exits|terminates
asking: show|give|print|display|tell|list|get|see|view|render
opening: what|which|why|how|when|where|who|did|does|is|are|was|were|has|have|had
well: ok|okay|fine|good|alright|green|well|healthy|normal|quiet|calm|clear|stable|happy|smooth|smoothly|sorted|chill|nominal
platform: warehouse|database|db|dwh|cluster|server|engine|lakehouse|datasource|connection|network|vpn|compute|endpoint|disk|warehouses|clusters
vendors: databricks|snowflake|postgres|postgresql|bigquery|duckdb|redshift|spark|s3|kafka|airflow|aws|gcp|azure|tableau|looker
units: second|seconds|secs|minute|minutes|min|mins|hour|hours|hrs|day|days|week|weeks|times|time|rows|runs|retries|attempts
