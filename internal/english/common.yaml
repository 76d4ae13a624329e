# The wording that all verbs share. Commas separate phrases. In a phrase, a|b is either word, a trailing ? makes a word optional,
# * is a word that these files do not have, NUMBER is a count, and $NAME is from synonyms.yaml. The order of entries and phrases never matters.
# Each key is a field of `wording`, in lower case.
#
# A rule is made of lists of phrases. `A & !B; C` is met by a message that has one of A and none of B, or else one of C.
# Words in capitals are signs:
#   START, END            the ends of the message, less its greetings
#   JOB, RUN, TABLE, WORD, TASK, DAY, STATE, N, USER
#                         it has such a part. In a question the sign stands in place of the name or date
#   FAILED, STALE, …      it names that state
#   RANGE, PAST           its days are several; they are not today or last night
#   MODEL                 a language model would read what these files cannot
#   CLOCK, AMOUNT, …      it has words of that kind under `narrowing`
#   THREAD, FOLLOWUP      it is in a run's thread; it follows a command
#   ASKED, TYPED          it has a question mark that is no polite request; it opens with a verb's name
# An order also has DETAILS (of a new run), ALL, WHEN, AGAIN, EACHDAY, GUESSED and JOBLIKE (its table may be a job). `signs` makes more from these.

# What may come before a command, and after it.
greetings: hi|hey|hello|hiya|yo|heya|howdy|morning|afternoon|evening|greetings there|team|all|again|everyone|folks|medallion?,
  good morning|afternoon|evening|day, dear? medallion? bot|@bot|medallion-bot|@medallion-bot|@medallion|/bot|/medallion|buddy|mate|friend
openers: ok|okay|alright|right|so|well|um|hmm|oh|great|cool|nice|perfect|good|fixed|actually|sorry|yes|yeah|yep|sure|urgent|btw,
  all right|fixed, quick|one question|favor|favour|request|one,
  just|only|temporarily|kindly|quickly|manually|simply|immediately|now|also|and, sorry to bother you, excuse me, go ahead? and?,
  got it, noted|roger, heads up, fyi|qq|hi|ugh|uh|umm|hm|ah|aha|yikes|oops|ok then?, quick q|check, sanity check, out of curiosity|interest, apologies,
  im|i am? on call today|tonight|now?, im|i am? on-call|oncall today|tonight|now?, took|taking over on-call|oncall, took|taking over on call,
  do me a favor|favour and?, be a dear|pal and?, try to|and, it|that is|s fixed now?
wishes: please to, my|the boss|manager|client|customer|business wants|needs to know if|whether?,
  i need|want you? to, i would like|love you? to, id like|love you? to, i wanna, lets, let us, feel free to,
  can|could|may i|we please? get|have|see, let me see, i|id would? like|want|need to see|know
courtesies: please, thanks|thank you? a? so|very? much|lot|bunch|million? in? advance?, many thanks, cheers|ta|tia, much? appreciated,
  appreciate it, right? now, right|straight away, asap|immediately|quickly|manually|urgently, at once, real quick, as soon as possible, for me|us,
  bot|mate|buddy, when|whenever|if you can|could|would, when|if you get|have a|the? chance|moment|minute|sec|second|time, if you dont mind,
  if possible, would|will|could|can you, for now, when you have a? sec|second|moment|minute, if that is|s ok|okay|alright, folks|guys|team
thanks: thanks|thank|cheers|ta|appreciated|appreciate|kudos|merci|gracias|danke|tysm|tyvm|thankyou|thanku
# With thanks, greetings and courtesies, these ask for nothing.
pleasantries: awesome|brilliant|excellent|amazing|lovely|sweet|super|fantastic|wonderful|beautiful|neat|legend|lifesaver|phew|yay|woohoo|wow|lol|haha,
  noted|understood|gotcha|roger|bye|goodbye|goodnight|night|cya|np|man|dude|all|everyone|again|anyway|helpful|useful|very|really|much|tons|heaps|kk,
  got it, makes sense, nice|good|great one|work|job|stuff|bot|news, good to know|hear, well done, love it|you, no worries|problem, i see, see you later?,
  youre|you are? a|the? best|star|legend|lifesaver|great|awesome, you rock, that|this|it is|s|was? all|it|great|perfect|helpful|useful|everything,
  that|this|it helps|helped|worked|works, that did it|the trick?, for the|your|that|this quick? help|info|update|answer|fix|heads? up?,
  for checking|helping|looking, have a good|great|nice day|night|one|weekend|evening, what|exactly what? i needed|wanted, will do, all good|set|clear,
  that|this|it fixed|sorted|solved it, im? going|heading|off back? to sleep|bed, signing|logging off, for that|this|everything, you saved me,
  you saved my day|night,
  gg|nice|cool|gn|ttyl|champ|hero|bro|boss|grand|ace|splendid|terrific, crisis averted, what a relief, as always
# These make a command of what ends in a question mark.
requests: can|could|would|will you please|kindly|maybe|possibly|just? help? me? to?, please do?, would|do you mind, mind,
  would you be so? kind|able enough|as? to, any chance you can|could, do you think you can|could, i was|am? wondering if you can|could,
  it would be great|nice|good if you could|can, i|id would? appreciate it? if you could|can, can|could i ask you to
# These may be only thinking aloud, so a change waits for a yes.
tentative: we need|want|have to, need|want|have to, wed like to, we would like to, can|could we, it? s|is? time to, its time to, i|we need|want,
  need, id like, i would like, are you able to, can|could someone|somebody, gotta, help me, you can|may, then, try, how about,
  i|id would? appreciate, requesting, we|i would? like, it would be great|nice|good to,
  brb|afk|argh|oof|welp|meh|sigh|hmmm|aight|dang|damn, my|the boss|manager|client|customer|lead wants|needs a list of
# These say why the time has come. They are only half understood, so a change waits for a yes.
reasons: all good, now? that|since|because|as? the? source|upstream? *|data|load|file|files|table|fix|everything data|load|table|tables|files?
    is|are|was|has|have|looks|s just|now|finally|been|all?
    fixed|ready|loaded|in|back|done|there|landed|arrived|repaired|good|late|stale|merged|deployed now?,
  i|we have? just? fixed|repaired|corrected the? *|it|data|that data|table|rows?,
  the? maintenance|outage|freeze|migration|upgrade|deploy|incident window? is|s? over|done|finished|complete|ended|lifted now?
# After a question, these open the reason for asking.
purposes: i|we? need|want it|this|that|them for, its|this|it|that is|s? for, asking for|because,
  for a|an|the|my audit|report|postmortem|review|meeting|standup,
  im|i am? writing|preparing|presenting, i|we need|have|want to send|write|present|report|tell
# With one of these, what follows an order is more than a comment on it.
nocomment: if|unless|when|once|after|before|until|till|for|from|except|but|only|instead|not|no|dont|never|wait|kidding|jk|joking|maybe|said|says|or,
  tomorrow|later|tonight|next|starting|actually|nvm|scratch|never-mind|nevermind

# These may be talk about an order, which then waits for a yes: a question with no mark, a note or list item, praise,
# or a report ("rerun failed again").
doubtfulopeners: question, (|[|{|-, good|great|nice|cool|perfect run|load|refresh|build|start|rerun|retry|restart|reload|backfill
doubtfulorders: a|repeat, same thing? on|in
doubtfulbeforejob: do the|our|my?
reports: failed|failing|broken|stuck again?
# Said in a thread and not to the bot, these are meant for a person. CHANGE is an order to change something,
# and INCIDENT means that the thread's run has failed.
asides: CHANGE & GUESSED & ONEWORD; you & !CHANGE|TYPED & !START you, thank you;
  !CHANGE|TYPED|ASKED|ONEWORD & !START $opening|$asking|any|anything|check|describe|draw|last|recent|latest|failed|missing, status|runs|history END

# Answers. Once people have talked among themselves, only one of the decisions counts.
yeses: yes|y|yep|yeah|yup|yea|confirm|confirmed|proceed|approve|approved|affirmative|correct, go ahead, go for it, do it, please do,
  lets go|do it?, that is|s right|correct|it, ship it
mildyeses: ok|okay|k|sure|go|alright|fine|right|absolutely|exactly|lgtm, sounds|looks good, of course, that one
noes: no|n|nope|nah|nevermind|nvm|decline|declined|negative, never mind, forget about? it|that, dont|not now|yet?, do not, dont do|run? it|that,
  leave|skip|drop it|that, scratch that, no way
decisions: confirm|approve|approved|decline|declined

# The details of a command.
links: the|a|an|my|our|its|this|that|as|p|for|of|on|in|with|using|use|called|named|s|parameter|parameters|params|param|args, arguments
jobnouns: job|pipeline|workflow|dag|etl|flow|data|thing|it|this|that|one|nightly, job =
runnouns: run|load|refresh|execution|batch|build
repeating: again|another, once more, one more time
operators: '=|:|is|as|of|to|equals|being|->|→, parameter|param? is? set|equal to, parameter|param =|:|is|as|of'
onlytask: but? only|just run? the? task|step?, task|step =|:?
fromtask: everything? from the? task|step?, start|starting|beginning|begin|resuming from|at|with the? task|step?, at the? task|step?
throughtask: everything? through|thru|until|till the? task|step?, everything? up to|until|through the? task|step?,
  everything? up to and including the? task|step?, as far as the? task|step?, and? stop|stopping after the? task|step?
upstream: and|plus|with all|everything|whatever|what that? it needs, and|plus|with all|everything|whatever|what that? it depends on,
  and|plus|with all? its upstream|dependencies|parents tasks?, and|plus|with all|everything upstream of? it?, and|plus|with all|everything before it
downstream: on|onward|onwards|forward|down|downward|downwards|downstream,
  and|plus|with all|everything|whatever|its|the? tasks? downstream|after|below|following|dependents of? it|that|tasks?, to the end
missingonly: but? only|just? the|any|all? missing|unloaded days|dates|ones? only?, only|just? the|any? gaps|holes only?, missing-only,
  only-missing, only|just? what is|s missing, only|just? the? days that are? missing,
  skip|skipping the? days? that? are? already? loaded|existing days|ones?
eachday: inclusive|inclusively|incl, both? days|ends? included, each|every day, all the? days|dates, all of, day by day, one day at a time
daynouns: the? day|date|partition of|is?, the? day|date set to, business|run|load date, as of, dated|against
rangestart: from|between|since =|:?, start|starting|beginning|begin from|on|at|date|=|:? =|:?
rangeend: to|through|thru|until|till|til =|:?, up to|until|through and? including?, to and including, and? end|ending on|at|date|=|:? =|:?
rangemarks: '-|->|→, . .'
datewords: today|yesterday|tomorrow|ago|last|past|previous|next|week|weeks|month|months|year|quarter|since|between|before|first
# Names are counted from 1, so their order in brackets does matter. A month or weekday may be cut to three letters.
months: [january, february, march, april, may, june, july, august, september, october, november, december]
weekdays: [sunday, monday, tuesday, wednesday, thursday, friday, saturday]
numbers: [one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, thirteen, fourteen]
ordinals: [first, second, third, fourth, fifth, sixth, seventh, eighth, ninth, tenth, eleventh, twelfth, thirteenth, fourteenth, fifteenth, sixteenth,
  seventeenth, eighteenth, nineteenth, twentieth, twenty-first, twenty-second, twenty-third, twenty-fourth, twenty-fifth, twenty-sixth, twenty-seventh,
  twenty-eighth, twenty-ninth, thirtieth, thirty-first]
minutesin: {min: 1, mins: 1, minutes: 1, hour: 60, hours: 60, hrs: 60}
daysin: {day: 1, days: 1, week: 7, weeks: 7}
monthsin: {month: 1, months: 1, quarter: 3, quarters: 3, year: 12, years: 12}
# After a period, these mean all that failed in it.
failures: failures|fails|casualties, failed|failing|broken|red|errored|crashed jobs|runs|pipelines|ones|dags|loads|stuff|things
# Other ways to open a clause, by its keyword.
keywords:
  over: by
  until: till|til|untill|through|thru, up? until|till, up? until|till|to and including
  all: everything|anything that|which is|s currently? running|active, everything that|which? is|s? currently? running|active|going|paused?, the lot,
    all the things,
    all|every of? the|our|my? currently? running|active|current|paused|single? jobs|job|pipelines|pipeline|runs|run|dags|workflows|them|it?, the whole lot,
    all the|our? jobs|runs|pipelines that|which are running|paused, all the|our? jobs|runs in progress|flight, them|it all, whatever is|s running
  all failed: all|every|each|any of? the|our|my? failed|failing|broken|red|errored jobs|job|runs|run|pipelines|pipeline|ones|dags|loads|stuff|things?,
    all|every of? the|our? failures|failure, everything|anything|all that|which? is|s|has|have? failed|failing|broken|broke|red,
    all|every|any of? the? jobs|job|runs|run|pipelines|ones that|which have|has? failed|broke, the? failed|failing|broken jobs|runs|pipelines,
    what|whatever has? failed|broke, everything|anything|all|whatever that|which? has|have? crashed|died|errored|bombed,
    everything|anything|all|whatever that|which? fell over, everything|anything|all|whatever that|which? blew up, all the? reds|fails
# What people say for a WHEN or a part of one. Any that is not a length is a guess.
moments:
  "": the next|coming, another, about|around|roughly, oclock
  an hour: the next hour, another hour, an hour or so
  a day: the next day, another day
  a week: the next week, another week
  "2": a? couple of?
  "3": a few
  midnight: for the rest of the? day|today, for today, for the day, the? end of the? day|today, eod|tonight
  9am: the? morning
  1pm: the|this? afternoon, after? lunch|lunchtime
  6pm: the|this? evening, cob, close of business
  tomorrow 9am: overnight, for tonight, for the night, tomorrow morning
  next Monday: next week, for|over|after? the|this weekend, for the rest of the|this week, the? end of the? week
# After an hour, these say which one it is.
halfdays:
  am: in the morning, this morning
  pm: in the afternoon|evening, this afternoon|evening, tonight, at night
states:
  failed: failed|fail|fails|failing|failures|failure|broken|broke|break|breaking|crash|crashed|crashes|crashing|errored|erroring|red|unsuccessful,
    die|died|bombed|tanked|borked|busted|errors, fall|fell|fallen|falls|falling over, blow|blew|blown up, went|gone|go wrong, error|errored out,
    choke|choked|barf|barfed|croaked|exploded|explode|bomb|tank|dies|dying|puked, went|gone|go sideways|south|boom|bad|red|pear-shaped,
    crapped|conked|bailed out, blow|blows|blowing up, timed|time|times|timing out, timeouts|timed-out|oom|ooms|oomed,
    hit|with|on a timeout, ran|run? out of memory
  running: running|active|ongoing|executing|in-progress|underway|in-flight, in progress|flight, still going
  queued: queued|waiting|pending|queue|backlog
  cancelled: cancelled|canceled|aborted|stopped|killed|cancellations|terminated
  completed: completed|complete|succeeded|succeed|successful|successfully|success|successes|passed|pass|finished|finish|done, good|green run|runs
  stale: stale|outdated|out-of-date|staleness, out of date, havent|werent|arent been? refreshed|updated|rebuilt, not|arent fresh,
    tables|datasets that|which? are? behind|lagging|old
  unchecked: unchecked|unverified|unvalidated|untested
  partial: partial|half-written|half-loaded|incomplete, partly|partially|half written|loaded
  unknown: unknown

# Questions. Small words may stand anywhere in one without changing what it asks.
questionopeners: $opening
smallwords: how|did|when|where|why|show|list|view|last|latest|ran|runs|status|details|info|information|work|working|going|looking|looks|up|happening|fine,
  good|okay|news|long|table|tables|what|which|is|are|was|were|be|been|s|am|do|have|had|there|here|i|we|you|me|us|our|your|it|its|they|them|the|a|an|any,
  anything|anyone|all|some|everything|something|this|that|these|those|of|for|on|in|to|with|at|from|by|and|or|as|if|whether|so|not|didnt|isnt|hasnt|havent,
  wasnt|werent|arent|doesnt|can|could|will|would|tell|give|get|got|see|look|know|find|out|print|pull|bring|send|fetch|share|provide|let|remind|need|needs|want,
  take|takes|took|taking|accept|accepts|require|support|use|uses|used|exist|exists|recent|recently|lately|current|currently|still|yet|already|ever|again,
  just|only|right|past|earlier|newest|few|couple|many|much|full|whole|quick|brief|overview|summary|exactly|actually|really|usually|job|pipeline|workflow,
  dag|etl|run|load|loads|refresh|execution|backfill|task|step|data|one|ones|things|time|times|log|logs|message|link|page|rule|check|checks|quality|sample,
  bad|offending|invalid|violating|violated|go|went|gone|made|make|start|started|triggered|kicked|off|launched|asked|requested|end|ended|stop|write,
  writes|read|reads|fire|happen|happened|configured|set|registered|filled|covered|nightly|overnight|morning|night|moment|back|down|well|properly|through,
  into|idea|curious|wondering|wonder|matter|root|like|every|each|entries|actions|requests|people|im|ive|id|lost|confused|new|understand|supported|offer,
  options|guide|kind|kinds|sort|type|types|names|name|called|defined|existing|known|access|able|possible|around|now|today|please|break|walk|run-down|rundown,
  recap|report|review|peek|glance|line|word|story|deal|situation|stand|stands|standing|getting|come|came|turn|turned|behaving|progressing|expect|expects,
  expected|needed|required|pass|contain|contains|include|includes|consist|inside|touch|touches|produce|produces|build|builds|built|setup|set-up|purpose,
  figure|dig|exact|real|actual|main|specific|suddenly|fully|cleanly|correctly|smoothly|end-to-end|during|over|attempt|attempts|try,
  record|historical|yours|their|bot|system|warehouse|team|someone|somebody|anybody|else|then|too|also|but|holding|alive|successes|happy|trouble|fare|faring,
  managed|manage|has|having|such|lot|lots|handle|loading|refreshed|executed|execute|trigger|launch|kick|hit|throw|threw|raise|raised|safe|update|using,
  correct|valid|should|worry|worried|aware|concerned|about|anywhere|somewhere|whatever|far|overall|generally|general|basically|short|little|bit|quickly,
  briefly|roughly|approximately|approx|pretty|quite|very|super|way|kinda|even|definitely|apparently|honestly|seem|seems|seemed|appear|appears|feel|feels,
  think|guess|sure|confirm|verify|double-check|remember|recall|say|says|mean|means|ask|asking|seeing|looked|shown|showing|listed|grab|dump|paste|post,
  display|being|gets|gotten|goes|comes|became|become|sitting|left|lying|marked|flagged|considered|stuff|thing|side|front|part|place|point|present|presently,
  nowadays|meanwhile|while|away|asleep|shift|on-call|oncall|youre|weve|theres|theyre|ill|dont|cant|wont|supposed|meant|planned|entire,
  various|either|both|platform|pipelines|jobs|processes|process|batch|batches|sync|import|export|ingest|ingestion|model|models|dashboards|reports|reporting,
  users|analysts|business|stakeholders|whose|whom|within|across|among|via|regarding|re|wrt|hey|hi|oh|ok|yes|hmm|ah|fyi|btw|date|timestamp|number|count,
  nothing|hope|hopefully|top|atop|makes|making|gives|does|doing|happens|seen|accurate|complete|person|guy|shape|starting|kicking|triggering|exciting,
  interesting|important|notable|major|advise|inform|hows|minutes|random|handful|example|raw|inspect|hell|heck|tf|earth|damn|dammit|bloody|freaking|frickin,
  fuck|fucking|ffs|omg|ugh|lol|tbh|literally|seriously|anyway|tho|though|dude|bro|mate|num|nr|#|spit|tally|genius|idiot|clown|hood|maybe|probably|somehow,
  taken|sorta|crazy|insanely|painfully|ridiculously,
  most recent|recently, no idea|clue, anything|something else|more, tell me|us more, more details|detail|info|about|on, under the hood, any more,
  than usual|normal|expected, my attention|shift|approval|help|part|end|side, before i|we, own up
# These narrow a question in a way that no clause can hold, so the reply names them as left out, unless the verb `covers` their kind.
# Any other word that is not small is named too, unless the verb's cues look for it.
narrowing:
  AMOUNT: more|less|fewer|longer|shorter|older|newer|bigger|smaller|slower|faster than NUMBER|a|an|once|twice $units?, twice|thrice, in a row, multiple times,
    over|under|above|below|exactly NUMBER|a|an $units, at least|most NUMBER|once|twice $units?, NUMBER times|percent|retries|attempts|tries,
    with|had|have|has|there NUMBER failures|runs|errors, NUMBER or more|fewer|less
  CLOCK: between|from NUMBER and|to|till|until NUMBER|* am|pm|oclock?, around|after|before|until NUMBER am|pm|oclock?, NUMBER oclock, this time,
    lunch|lunchtime|breakfast|dinner
  COMPARISON: more|less|fewer|older|newer|bigger|smaller|larger|different|vs|versus|against
  RANK: most|least|fewest|worst|best|biggest|largest|smallest, top NUMBER failing
  FIRST: first|earliest|oldest
  EARLIER: previous|prior|earlier run|one|attempt, run|one|time before that|last|this, second to? last, next to last, penultimate
  SEQUENCE: before|after|until|between|since, queued|waiting|stuck behind
  MINE: my|mine|own, did|have i run|start|started|trigger|triggered|launch|kick|cancel, i ran|started|triggered|launched|kicked|cancelled, by me
  TRIGGER: manual|manually|automatic|automatically|ad-hoc|adhoc, by hand, ad hoc, scheduled runs|ones, on a? schedule
  RECURRING: weekends|weekdays|mondays|tuesdays|wednesdays|thursdays|fridays|saturdays|sundays, run|runs hourly|daily|weekly|monthly,
    per|each|every hour|week|month
  REPEATED: keep|keeps|always|constantly|repeatedly
  NEVER: never, not|dont|doesnt|didnt|hasnt|havent been? run|start|started|triggered|write|read|feed|use|depend
  READERS: job|jobs|who|what read|reads|use|uses|depend|depends|consume|consumes
  CAUSE: timeout|memory|because
  STATISTIC: p90|p95|p99|percentile|fastest|quickest|shortest|minimum
  LASTROWS: last|latest|newest|bottom NUMBER? rows|records
# A state or period with one of these is read as a wider one, and the reply says so.
widened: timed|time|times|timing out, timeout|timeouts|timed-out|oom|ooms|oomed|memory, minutes|mins|min|hour|hours|hrs|afternoon|evening
# After one of these a bare number is a time, a count or a code, and not a run: "retry in 10", "rerun the last 3".
beforeamount: in|at|by|last|latest|recent|first|oldest|newest|other|next|previous|past|top|code|error|errno|exit|http|port|version
# After one of these it is a run all the same.
beforerun: look|looking|looked|peek|glance at,
  failed|fail|failing|failures|broke|wrong|happened|happening|error|errors|task|tasks|step|steps|everything|rows|slow|slowest|is|s|was|ran|died|rule in
signs:
  # It is about one job or run.
  ONE: JOB|RUN; THREAD & it|its|this|that & !TABLE|WORD;
    THREAD & !TABLE|WORD|DAY|CLOCK|anything|everything|jobs|pipelines|runs|any|tables|all|we|things|else
  OVERALL: lowdown|damage|headlines|highlights|verdict|bottom-line, systems go, up and running, back to sleep|bed, next run|job|one,
    DAY s? schedule, drama|vibe|vibes|carnage|mayhem|surprises|emergencies|casualties|docket|agenda, what is|s left|remaining, what went down,
    anything|something happen|happened|happening,
    summary|summarize|summarise|overview|digest|recap|handover|handoff|hand-over|sitrep|rundown|run-down|briefing|situation|tldr|roundup|standup,
    incidents|incident|alerts|alarms|fires|outages|attention|late|overdue|delayed|delays|lagging|blocked|blockers|upcoming|sla|slas|deadline|deadlines,
    outstanding|unresolved|unacked|unacknowledged|tonight, how are|is|s|did|was|were things|everything|we, big picture, state of the? play|things|world,
    status|state|health of all|everything,
    health check, tl ; dr, survive|survived, waiting on|for me|us,
    on fire, coming up, i miss|missed, needs|need|needing|requires|require a|my? person|human|fixing|action|looking|approval|me|us, for|awaiting approval,
    how is|s it going,
    still|left|yet to run, jobs|runs are|is? scheduled|due, catch|fill|brief me up|in?,
    what is|s else? next|scheduled|due|planned|new, runs|run|running|due|scheduled|up next|later|soon, next up|runs|jobs|job, due|scheduled to run,
    worry|worried|concerned|aware, i should|need|must|have to? know|look|do|check|fix|handle, should i know|look|do|check|fix;
    any|anything|no|there|what|open & problems|problem|issues|issue|trouble|amiss|urgent|odd|weird|unusual|stuck|behind|burning|concerns|wrong & !went|gone;
    everything|things|all|we|pipelines|jobs|systems|system|platform|prod|production|loads|board & $well|working|looking|going|doing|behind|track|health|how;
    what is|s? going on, what is|s? happening|up END|now|today, where do|are we stand|at?, on track|time|schedule
  ONLYJOB: JOB & !TABLE
  RUNSTATE: FAILED|RUNNING|QUEUED|CANCELLED|COMPLETED
  TABLESTATE: STALE|UNCHECKED|PARTIAL|UNKNOWN
  TABLES: tables|datasets|layer|layers|schemas|marts, data sets, WORD schema|data|zone
  TRUST: fresh|freshness|fresher|freshest|sound|unsound|trust|trusted|trustworthy|untrusted|usable|up-to-date|uptodate,
    safe|ok|okay|good|ready|fine to use|query|read|share|publish|report, up to date, rely|count on, data is? current|reliable|old|ready|good|ok|okay
  LINEAGE: table|columns|column|cols|fields|schema|ddl|desc|written|wrote|writes|write|writer|writing|updated|updates|refreshed|refreshes|modified|touched,
    populates|populated|populate|produces|produced|producer|creates|created|generates|generated|fills|rebuilt|maintains|responsible|landed|land|age,
    feeds|feed|fed|feeding|upstream|downstream|lineage|provenance|origin|sources|source|sourced|derived|parents|children|dependents|dependants|dependent,
    consumers|consumes|consume|consuming|readers|reading|relies|references|affected|affects|affect|impact|impacted|impacts|breaks|risk|checked|validated,
    depend|depends|depending on, come|comes|coming from, built|made from|on|of, blast radius, how old|recent|current
  DATA: any|some|the|much|actual|example data & !old|fresh|come|comes|current|trust|stale|updated|loaded|ok|good|ready|recent|when|where|safe|reliable;
    rows|records|row|record|rowcount|sample|samples|preview|peek|head|glimpse|snippet|contents|content|values|empty|size|big|large|count|lines|entries,
    examples|eyeball;
    what|anything|something is|s? in|inside TABLE; how many JOB? TABLE; TABLE look|looks like; select
  WHY: why|explain|explanation|reason|reasons|cause|caused|causing|diagnose|debug|investigate|troubleshoot|error|errors|wrong|problem|issue|postmortem|rca,
    exception|traceback|stacktrace|culprit|logs, stack trace, how come, what happened|broke|killed, how do|can|should i|we fix, holding up|back, blocking
  SPEED: performing, stats|statistics|metrics|slow|slower|slowest|slowed|slowing|slowly|slowdown|slowness|sluggish|fast|faster|fastest|quicker|speed|longer,
    longest,
    runtime|runtimes|run-time|duration|durations|timing|timings|average|avg|median|p50|p90|p95|p99|percentile|performance|perf|bottleneck|bottlenecks,
    flaky|flakey|flakiness|flaking|flapping|unreliable|reliable|reliability|unstable|stability|uptime|trend|trends|trending|regressed|regression|degraded,
    usual|typical|rate|ratio|percentage|percent|frequently|frequency|dragging|crawling|forever|ages|compared|compare, run|execution time|times, track record,
    so|too|this|that long, how long does|should|will|would|is, how much time, how many minutes,
    laggy|molasses|snail|glacial|sloth|eternity, so|too much time, eating|hogging up? all? the? time, used to be quick|fast, used to take,
    spend|spends its|the|most time; why & take|takes|taking & hour|hours|minutes|mins|while|time; normal & min|mins|minutes|hour|hours|hrs;
    how long & usually|normally|typically|generally|average|tend|tends;
    usually|normally|typically|always|often|regularly|frequently & take|takes|FAILED;
    fail|fails|failing|failed|break|breaks|breaking a? lot|much|often|repeatedly
  HOW: status|state|progress|doing|going|eta|result|results|outcome|health|$well|stuck|hung|hanging|ready|late|behind|delayed|overdue,
    worked|work|working|over|check|update|news|ran|latest|last|far|long|along|coming|looking|how|did|has|when|where|happening|up|loaded|through
  SQL: sql|query|queries|statements|statement|code|script|logic|definition
noquestion: START if|unless|once & !what|which|who; START dont|never|no|not|ill
# It is about the thread's run, though its verb needs none.
ofthread: THREAD & it|its|this, that END, that job|run & !JOB|RUN|TABLE|WORD
# A question may have a few words that mean nothing here, if it is plainly a question.
rough: "!MODEL & START $opening|$asking|any|anything|everything|all|describe|check|do|can|could|should|will|JOB|TABLE|RUN; !MODEL & ASKED & !START *;
  !MODEL & START count|rows|row|number|num & TABLE;
  !MODEL & ASKED & is|was|did|has|does it|that true|right|so? END, true|right|correct END"
# These mean yesterday and today, and today alone.
nights: last night s?, overnight, during|in the night, the night
# Under this rule a night is the coming one, and a day that is over is left out.
ahead: due|scheduled|planned|upcoming|will|coming|next|gonna & !did|didnt|was|were|ran|last|has|have|failed|yesterday|ago|since;
  does & run|start on & !last
todays: this morning|afternoon|evening s?, earlier today, so far today, today so far, midnight
# A number before one of these says how many to list.
counted: most? recent|latest|last|failed|sample|random|example? runs|entries|rows|records|lines|failures|samples
# After "what", the unknown word in these is a user.
deeds: did|has * do|done|run|ask|asked|start|started|request|requested, has * been doing|running
# These turn a state into all the others, and leave out the part that follows. No list can be narrowed to that.
opposites: not|didnt|isnt|hasnt|havent|wasnt|werent|arent|doesnt|never
excluding: except|without|excluding|besides|than|ignoring|minus|barring|outside for|from|of|in|on? the?, other|rather than for|in|on? the?,
  apart|aside from the?, but the?, but|and? not for|from|in|on|of|counting|including? the?, isnt|arent in|from the?, have|has|had|with no|zero,
  instead of the?, vs|versus|against the?, compared to|with the?
layers: bronze|silver|gold|quarantine
# What people say between commands. It is never the value of a parameter.
chatter: wait|hold|hang|sec|lol|haha|oops|huh|hm|idk|dunno|brb|checking|unsure|wow|ugh|whoops|nothing|bye|hah|noted|awesome, gotcha

# These open an order to change something, as the name of each changing verb does.
changing: silence|snooze|start|trigger|launch|execute|kickoff|kick|fire|unpause|disable|enable|suspend, $rerunning, $stopping, turn|switch on|off
# A verb after one of these opens an order, unless it is a noun before one of the others.
clauseopeners: and|then|please|dont|never|so, do not, should|shall i|we
afternoun: history|status|log|logs|list|details|timeline|progress|time|times|count|counts|duration|durations|stats|summary|length|date
# A hedge makes an order something less than an order to act now. The heaviest one in a message gives the reply.
# Their signs are ORDER (a clause opens with one), QUOTED, TIMED ("at 6") and SEVERAL (jobs or orders).
hedges:
  quotation:
    weight: 60
    when: '"|>|said|says|say|saying|told|tells|asked|asks|wrote|writes|typed|suggested|suggests|mentioned|wants|according|quote, example|e.g.|QUOTED'
    reason: That quotes or reports a command.
    advice: Send the command by itself if you want it carried out.
  negation:
    weight: 50
    when: dont|not|never|no|didnt|doesnt|shouldnt|wont|cant|cannot|mustnt|wouldnt|avoid|nobody|neither|nor|nevermind|nvm|kidding,
      jk|joking|refrain, hold off, scratch that
    reason: That sounds like something you do not want done.
    advice: To stop a run say `cancel JOB`, and to stop a schedule `pause JOB`.
  condition:
    weight: 40
    when: if|unless|when|whenever|once|after|afterwards|before|provided|providing|assuming|until|till|while|depending|suppose, imagine|otherwise,
      as soon|long as, in case
    reason: I do not act on a condition.
    advice: Send the command by itself when the time has come.
  later:
    weight: 30
    when: tomorrow|tonight|later|soon|eventually|midnight|noon|oclock|am|pm|every|hourly|weekly|daily|weekend|minutes|minute|mins,
      min|hours|hour|next|monday|tuesday|wednesday|thursday|friday|saturday|sunday, this evening|afternoon, in the morning|evening,
      in a bit|while, remind, TIMED
    reason: I do things now, not at a later time.
    advice: Send the command when it is due, or give the job a schedule.
  exception:
    weight: 20
    when: except|without|skip|skipping|excluding|exclude|instead
    reason: I cannot leave parts out of a command.
    advice: To run a part of a job say `run JOB only TASK`, `run JOB from TASK` or `run JOB through TASK`.
  question:
    weight: 10
    when: should|shall|maybe|might|perhaps|probably|possibly|whether|safe|wonder|thinking|considering|hypothetically;
      ASKED & ORDER & !SEVERAL & !START $opening;
      ASKED & START can|could|may|do i|we
    reason: That reads as a question.
    advice: If you want it done, send it as a command, with no question mark.
  several:
    weight: 5
    when: SEVERAL; START $opening; all|everything|both & !JOB
    reason: I take one command for one job at a time.
    advice: Send each as its own message.

# What the bot cannot do. JOB, RUN and TABLE in the advice become the message's own, or some of the team's. The heaviest gives the reply.
limits:
  health:
    weight: 60
    when: $platform|$vendors & up|down|alive|online|offline|reachable|unreachable|reach|connect|connected|connectivity|responding|responsive|available,
        dead|dying|bad|broken|borked|struggling|unhappy|sick|flaky|hosed|toast,
        ping|outage|$well|working|RUNNING|status|health|slow|busy|overloaded|asleep|awake|issues|problems|full|space|usage|load & !JOB|RUN|TABLE|WORD|TABLES;
      START is * up|down|online|offline|reachable END; START ping & !me|us; START check|test|verify & $platform|$vendors & !JOB|RUN|TABLE
    reason: I cannot tell that here, since I know only how my own runs went.
    advice: "`bot doctor` on the server tries each connection, and `summary` shows what has failed."
  platform:
    weight: 55
    when: START restart|reboot|stop|start|resize|scale|suspend|resume|pause|kill|wake|bounce|upgrade|shut|turn|spin|increase|add &
      $platform|$vendors & !JOB|RUN
    reason: I cannot manage a warehouse or a server.
    advice: I can hold a job back with `pause JOB`, or stop it with `cancel RUN`.
  rollback:
    weight: 50
    when: START rollback|roll-back|revert|undo|restore|rewind|recover|unload|undelete, START time travel, START go back to;
      START put & TABLE|WORD & back; START roll & back|out;
      START back the? JOB|RUN|TABLE|WORD|it|this|that? out
    reason: I cannot roll a table or a run back.
    advice: "`table TABLE` says which run last wrote a table, and `reload RUN` loads that run's data again."
  marking:
    weight: 45
    when: START mark|set|force|flag|make|treat|override|flip|call|consider|pretend|fake &
        COMPLETED|FAILED|green|ok|good|skipped|passing|fresh|sound|status|state;
      START force|override|bypass|ignore|disable & check|checks|gate|gates|dq|test|tests|validation|quality
    reason: I cannot change how a run or a check came out.
    advice: "`rerun RUN` runs what failed, `dismiss RUN` closes the failure, and `accept TABLE` lets jobs build on a table."
  skipping:
    weight: 40
    when: START skip|bypass|omit
    reason: I cannot skip a task or one scheduled run.
    advice: "`run JOB from TASK` starts part of the way through, and `pause JOB until tomorrow` holds the schedule."
  data:
    weight: 35
    when: START drop|truncate|delete|remove|purge|wipe|erase|clear|clean|insert|alter|rename|vacuum|optimize|optimise|compact|dedupe|deduplicate|merge|copy,
        START clone|export|download|upload|backup|archive|email|fix|patch|correct|add & TABLE|WORD|TABLES|table|rows|records|data|column|duplicates,
        partition|csv;
      START update TABLE set
    reason: I change and copy data only by running jobs.
    advice: "`refresh TABLE` builds a table again, and `table TABLE` says which job writes it."
  editing:
    weight: 30
    when: START change|edit|modify|create|add|write|delete|remove|rename|move|reschedule|increase|decrease|raise|lower|bump|deploy|clone|shift &
        JOB|TASK|job|pipeline|dag|task|schedule|cron|timeout|retries|sql|concurrency & !run;
      START change|edit|modify|move|reschedule|set|update|schedule|make & schedule|cron|CLOCK|timeout|retries|hourly|daily|weekly|every
    reason: I cannot create or change a job from a message.
    advice: Edit its file. `show JOB` gives its schedule and tasks, and `login` links to the web pages.
  access:
    weight: 25
    when: START give|grant|revoke|add|remove|make|invite|reset|rotate|change & access|admin|permission|permissions|rights|role|password|token|credentials;
      password|passwords|credentials|secret|secrets & START what|$asking|send
    reason: I cannot change who may do what, or give out a secret.
    advice: Those are set in bot.yaml. `audit` lists who asked for what.
  people:
    weight: 22
    when: START page|escalate|call|phone|text|wake|email & !off|it|JOB|RUN|CLOCK; START open|create|file|raise|log & ticket|jira|pagerduty|bug;
      who is|s? on call, who is|s? on-call|oncall
    reason: I cannot reach people or file tickets, and I do not know the rota.
    advice: "`summary` shows what needs a person, and `explain RUN` gives a cause to pass on."
  cost:
    weight: 20
    when: cost|costs|costing|expensive|spend|spent|spending|bill|billing|credits|dbus|budget & START $opening|$asking & !TABLE|time
    reason: I cannot tell what anything costs.
    advice: "`stats JOB` says how long a job takes."
  someofall:
    weight: 19
    when: START $rerunning|$stopping|pause|resume & everything|all|every|whatever & !JOB|RUN|THREAD|should|not;
      START $rerunning|$stopping|pause|resume & everything|all & DAY
    reason: I act on one job or run, or on all that one of these fits.
    advice: "`rerun all failed`, `cancel all` and `pause all` list what they would touch, and wait for a yes."
  muteall:
    weight: 18
    when: START mute|silence|snooze & everything|all|every & !JOB
    reason: I mute one job at a time.
    advice: Say `mute JOB for 2 hours` for each.
  watchtable:
    weight: 17
    when: START $telling me|us when|once, START let me|us know when|once, START watch & TABLE|WORD & !was|were|last|did|JOB
    reason: I can follow a run, but not a table.
    advice: "`table TABLE` says how it stands now, and `watch RUN` tells you when a run of its job ends."
  source:
    weight: 15
    when: sql & TABLE & !JOB|TASK
    reason: I show SQL by job or task, and not by table.
    advice: "`table TABLE` names the task that writes it, and `plan JOB` shows that job's SQL."
  business:
    weight: 10
    when: START select & from; TABLE USER, TABLE per|by *|month|day|week & START $asking|what & !LINEAGE|DATA;
      START how many active|new|paying|unique|daily|monthly? users|customers|people|accounts|visitors & !TABLE|JOB|RUN;
      START what|how|who|which|$asking|sum|total|top & total|sum|revenue|profit|margin|turnover|sold|sell|earn|earned|signups,
        signed|churn,
        conversion|mrr|arr|gmv|kpi|kpis|bought|ordered|placed|best-selling|selling|biggest|money, average|avg *,
        N JOB? TABLE|* & !ONLYJOB|RUN|TASK|RUNSTATE|DATA|LINEAGE|TRUST|TABLES|runs|jobs|WHY;
      START what was|were the|our? JOB? TABLE|* & DAY & !ONLYJOB|RUN|RUNSTATE|DATA|LINEAGE|TRUST|TABLES|runs|jobs|WHY|OVERALL;
      START how were|are the|our? JOB? TABLE & DAY & !ONLYJOB|RUN|RUNSTATE|DATA|LINEAGE|TRUST;
      START how many|much JOB? *|TABLE & DAY & !ONLYJOB|RUN|RUNSTATE|TABLES|runs|jobs|rows|records;
      START how many|much * & !MODEL|JOB|RUN|RUNSTATE|TABLE|TABLES|runs|jobs
    reason: I cannot answer questions about the data itself.
    advice: "`table TABLE` says whether a table is fresh, `preview TABLE` shows a few rows, and `bot query` on the server runs SQL."

# Other ways to write a word.
spellings: {pls: please, plz: please, plse: please, pleas: please, thx: thanks, ty: thanks, thanx: thanks, tnx: thanks, u: you, ya: you,
  re-run: rerun, back-fill: backfill, back-fills: backfills, re-load: reload, re-start: restart, w/: with, "&": and, whats: what s, hows: how s,
  wheres: where s, whos: who s, thats: that s, yesterdays: yesterday, todays: today, yday: yesterday, sept: sep, whatre: what, whyd: why, howd: how,
  whatd: what, whys: why s, whens: when s, gimme: give, lemme: let, r: are, abt: about, rn: now, a.m.: am, p.m.: pm, a.m: am, p.m: pm,
    quarantined: quarantine,
  lmk: notify, un-mute: unmute, acked: ack, ackd: ack, acking: ack, acknowledged: acknowledge, acknowledging: acknowledge, wat: what, wut: what, hw: how,
    cud: could, shud: should, tmrw: tomorrow,
  tmr: tomorrow, tonite: tonight, tbl: table, tbls: tables, yest: yesterday, wk: week, ur: your, evry: every, thks: thanks, youu: you, youuu: you,
    thnx: thanks, atm: now, wtf: what, wth: what, wknd: weekend, wks: weeks, tmw: tomorrow, tmrrw: tomorrow, tomoz: tomorrow, 2moro: tomorrow,
  2day: today, ystrdy: yesterday, plox: please, plzz: please, plss: please, pliz: please, wen: when, wht: what, whr: where, shld: should, cld: could,
  sry: sorry, cuz: because, coz: because, anythin: anything, nething: anything, smth: something, sth: something, ppl: people}
# These are read as their verbs after "would you mind".
gerunds: {running: run, starting: start, kicking: kick, triggering: trigger, launching: launch, executing: execute, firing: fire, loading: load,
  refreshing: refresh, rerunning: rerun, re-running: rerun, retrying: retry, restarting: restart, reloading: reload, backfilling: backfill,
  back-filling: backfill, cancelling: cancel, canceling: cancel, stopping: stop, killing: kill, pausing: pause, resuming: resume, turning: turn,
  muting: mute, silencing: silence, rebuilding: rebuild, watching: watch, letting: let, pinging: ping,
  disabling: disable, enabling: enable, doing: do, showing: show, listing: list, checking: check, explaining: explain, telling: tell,
  planning: plan}
