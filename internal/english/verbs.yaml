# How people say each verb. A verb needs no entry: its typed form is always read. common.yaml says how a phrase is written.
#
#   orders       tell the bot to do it. Details may follow, or stand where … does. The phrase that accounts for most words wins
#   loose        are orders whose words have other meanings too, so a change waits for a yes
#   participles  are orders only after a request: "I need JOB paused"
#   fillers      may stand among an order's details, and add nothing
#   unless       is a rule under which the order is not for this verb
#   means        gives rules under which the order is for another verb, or for this one but in doubt. Either way it waits for a yes
#   refuses      is a rule under which the order is turned down, with the reason and advice
#   asides       is a rule under which words that did not address the bot are meant for a person
#   cues         are rules that mark a question as one for this verb, by weight. The heaviest that a message meets wins.
#                One under 25 needs every word to be known, and one under 10 is only offered, when the message is not understood
#   offer        is how it is offered, if its name and subject are not enough
#   covers       are words, and kinds of `narrowing`, that its answer deals with, besides those that its cues look for.
#                STATE and TASK: it says which state holds, and how each task stands
#   commented    an order may end in a comment, after a comma or "because"
#   general      its answer is the same whatever else is said

plan:
  covers: MINE|REPEATED|behind|under
  orders: plan out?, dry-run|dryrun|preview|simulate|rehearse|test-run, dry|test run,
    $starting|make|kick off? a? dry-run|dryrun|preview|plan|simulation, $starting|kick off? a? dry|test run,
    $starting … as|in|with? a? dry-run|dryrun|preview mode?, $starting … as|in? a? dry run mode?,
    $asking? me|us? the|a? execution|run|query|rendered|generated? plan|sql|statements|queries|preview|dry-run that? would|will? be?
      run|sent|executed?,
    what is|s the execution? plan|sql, $asking? me|us? what|which sql|statements|queries|tasks? would|will … do|run|execute|send,
    $asking? me|us? what|which sql|statements|queries|tasks? … would|will do|run|execute|send,
    what|which sql|statements|queries does … run|execute|send, $asking? me|us? what would|will happen|run if|when i|we|you ran|run|started|start,
    what would|will running … do, $asking me|us? what running … would|will do, $asking … plan|sql|statements, pretend to run,
    check what … would|will do|run, $asking me|us? the sql|statements|queries that? … would|will run|send|execute,
    what would|will be? run|executed, what happens if|when i|we|you run|start
  fillers: only|just|sql|first|run|would|be|look|like, without actually? running|executing|sending it|anything?,
    but dont actually? run|execute it|anything?
  unless: EACHDAY & !RANGE
  cues:
    119: SQL & TASK; START what does & TASK & do|check|test|run|execute|send & !TABLE; TASK & hood;
      in|inside the? JOB? TASK & START what s|is & !TABLE|STATE|WHY;
      sql|query|queries|statements|code|script & ONE & !RUN|WHY|SPEED|RUNSTATE

backfill:
  orders: backfill|backload|catchup|catch-up, back fill|load, $starting|kick off? a|the? back fill, catch up on?, catch … up, fill in?,
    a backfill, $starting|kick off? … backfill
  participles: backfilled|back-filled, caught up
  fillers: period|range|dates|days|over|across|during|covering|whole|entire|all|history, date range
  offer: backfill JOB for last week

pause:
  commented: true
  orders: pause|suspend|disable|deactivate|unschedule|freeze, turn|switch|shut off, turn|switch|shut … off, put … on hold|pause|ice,
    $stopping|hold … $schedule, stop|halt … nightly|daily|hourly|future runs, take … off its|the? schedule
  loose: hold|park|stop|halt|skip, hold off on?, give … a break|rest, stop|keep|prevent … from running automatically|nightly|daily?
  participles: paused|disabled|suspended, turned|switched off
  unless: START stop|halt|skip & !WHEN|$schedule|nightly|daily|hourly|future|from; ALL & nightly|daily|hourly
  fillers: $schedule runs|run|trigger?, nightly|daily|hourly|future runs?, trigger|triggers|all|jobs|runs, for now, for a while|bit, for the time being,
    until further notice, temporarily

resume:
  orders: resume|unpause|un-pause|enable|re-enable|reenable|activate|reactivate|re-activate|unsuspend|unfreeze, turn|switch back? on,
    turn|switch … back? on, start|restart|restore|continue … $schedule, put … back on its|the? schedule, take … off hold|pause
  loose: schedule|reschedule … again
  participles: resumed|unpaused|enabled, turned|switched back? on
  fillers: $schedule runs|run|trigger?, nightly|daily|hourly runs?, trigger|triggers|again|all|jobs, once more
  unless: START resume & THREAD & !JOB|ALL|$schedule; ALL & nightly|daily|hourly

reload:
  orders: reload, re load, $starting a full? reload, fully|completely $rerunning|reload, $starting? a? full|complete rerun|reload,
    $rerunning|reload … from scratch, $rerunning|reload … from the start|beginning|top, $rerunning|reload … in full,
    $rerunning|reload … completely|fully|entirely, $rerunning|reload … all|every|each of? the? task|tasks|step|steps,
    $rerunning|reload everything|all, $rerunning|reload the whole|entire thing?, run everything|all tasks|steps? … again
  loose: start … over, run … again from scratch, run … again from the start|beginning|top
  participles: reloaded
  fillers: last|latest|failed, most recent
  unless: EACHDAY & !RANGE|ALL; everything|all|whatever & !JOB|RUN|THREAD|ALL
  means:
    run: DETAILS
    reload: JOB & !RUN|DETAILS; RUN & with|for NUMBER
  refuses:
    when: RUN & DETAILS
    reason: A reload keeps the run's parameters and tasks.
    advice: Say `reload RUN`, or start a new run with `run JOB …`.
  asides: same & !again|another, once more, one more time

rerun:
  orders: $rerunning, re run|try, $starting|kick? off? a rerun|retry, try … again, give … another go|try|shot
  cues:
    8: $rerunning|again|fix
  loose: resume|continue|finish|repair|fix|bounce, carry on, pick up, pick … back? up
  participles: retried|restarted|redone
  fillers: only|just|all? the? failed|failing|broken|skipped|remaining task|tasks|step|steps|part|parts|ones|bits|days? only?,
    and skipped tasks|steps?, only|just? what|whatever failed, failures, last|latest, most recent, the rest, where it left|stopped|failed off?
  unless: EACHDAY & !RANGE|ALL; everything|all|whatever & !JOB|RUN|THREAD|ALL; ALL & nightly
  means:
    run: DETAILS
    rerun: JOB & !RUN|DETAILS; RUN & with|for NUMBER
  refuses:
    when: RUN & DETAILS
    reason: A rerun keeps the run's parameters and tasks.
    advice: Say `rerun RUN`, or start a new run with `run JOB …`.

cancel:
  orders: $stopping, call off, call … off, kill off
  cues:
    8: $stopping
  loose: stop running, end|scrap|abandon, shut down, shut … down, pull the plug on?
  participles: cancelled|canceled|stopped|killed|aborted
  fillers: current|currently|running|active|ongoing|latest|last|queued|stuck, most recent, in progress, that|which is|s running,
    it? its|is|s? hung|stuck|hanging|frozen|wedged
  unless: ALL & nightly|latest|last|recent|queued|stuck|hung|hanging|frozen|wedged
  means:
    cancel: RUN & with|for NUMBER

ack:
  commented: true
  orders: acknowledge|claim|claiming|investigating|debugging|triaging|mine|dibs, im|i|we|were am|are? now|already|currently? on it|this|that,
    on it|this, im? on the case, i|im|we|were? am|are? now|already|currently? looking|digging|checking|diving into|at|in|on?,
    i|im|we|were? am|are? now|already? working on, i|im|we|were? am|are? working on a|the fix,
    i|im|we|were am|are? now|already? investigating|debugging|handling|taking|fixing|triaging|owning,
    i|im? am? taking|having a look at|into?, handling|taking|owning|grabbing it|this|that, i|im? am? picking … up, i|im? am? picking up,
    ill|i|we|will will|can? take|handle|own|grab|investigate|claim|cover, ill|will look|dig|check into|at|in|on?,
    i|we will|can look|dig|check into|at|in|on?,
    ill|i|we|will|let will|can|me? take|have a look at|into?, ill|i|we will|can? pick … up, ill|i|we will|can? deal with, ill|i|we will|can? take care of,
    let me take|handle|investigate|look|dig|check into|at|in?, ill|i will? sort … out, i|ive have? got it|this|that, got this, i have it|this,
    i|im? am? checking … out,
    leave … to|with me, assign|give … to me, assign me to?, this|that|it|its one? is|s? mine, this|it is|s on me, take ownership of?, taking ownership of?,
    put my name on, i|ill|will will? fix, im? hopping|jumping|getting on|onto|into it|this|that, ill|will hop|jump|get on|onto it|this|that,
    let look, seen … looking|checking|investigating
  fillers: incident|alert|failure|issue|problem|myself|already|then|ack|mine|checking|looking|investigating, im? on it, im? looking into it,
    im? taking a look, will update|report back|here|soon|shortly?, from here, in a sec|second|minute|min|moment|mo
  unless: START checking|looking|let|i|we|will & JOB & !into|at|take|handle|investigating|working; START looking|checking for
  means:
    ack: JOB & !START ack|acknowledge|claim
  asides: "!INCIDENT|TYPED; START let|will|we, START looking|checking END"
  cues:
    8: taking|looking|investigating|mine & THREAD

dismiss:
  commented: true
  orders: close|resolve the|this|that? incident|alert|failure, close … out, close out, mark … as? resolved|closed|dismissed,
    dismiss the|this|that incident|alert|failure
  loose: close|resolve|resolved|ignore|disregard|wontfix, wont fix, false alarm|positive, not a|an real? problem|issue|incident|failure,
    no action needed|required,
    nothing to fix|do here?, safe to ignore, we|you can ignore|close|dismiss, known issue
  fillers: incident|alert|failure|close|dismiss|ignore|expected|resolve, false alarm|positive, its|it is|s? a? false alarm|positive,
    not a|an real? problem|issue|incident, no fix|repair|action|rerun needed|required
  asides: GUESSED; !INCIDENT|TYPED

mute:
  commented: true
  orders: silence|snooze|hush|quiet|quieten|shush|stfu, suppress|stop|disable|pause|hold|kill|suspend the|all? $alerts,
    suppress|stop|disable|pause|hold … $alerts,
    turn|switch|shut off the|all? $alerts, turn|switch off … $alerts, turn|switch … $alerts … off, shut … up, quiet down, keep … quiet,
    stop telling me|us about, make … shut up
  loose: make … quiet, dont alert|page|ping|notify|bug me|us?, do not alert|page|ping|notify|bug me|us?, no more $alerts
  participles: muted|silenced|snoozed
  fillers: $alerts, failure|failures|about|from|me|us|all, for a while|bit|little, temporarily
  offer: mute JOB for 2 hours
  cues:
    8: $alerts|noisy

unmute:
  orders: unsilence|unsnooze|un-silence|un-snooze, stop muting|silencing|snoozing, remove|lift|clear|end|cancel|undo the? mute|snooze|silence,
    take … off mute,
    enable|re-enable|reenable|resume|restore|unpause|reactivate the? $alerts, enable|re-enable|reenable|resume|restore|unpause … $alerts,
    turn|switch back? on the? $alerts, turn|switch back? on … $alerts, turn|switch … $alerts … back? on, start $alerts, bring back the? $alerts
  participles: unmuted
  fillers: $alerts, about|from|me|us|again

watch:
  commented: true
  orders: watch|follow|monitor|track|subscribe|babysit, subscribe me? to, keep an eye on, keep me|us posted|updated|informed, keep me|us in the loop,
    keep tabs on,
    $telling me|us? up? when|once|if|after|whenever … $ending up?, let me|us know when|once|if|after|whether|whenever … $ending,
    $telling me|us? as soon as … $ending, let me|us know as soon as … $ending, $telling me|us? when|once … wraps up,
    let me|us know when|once … wraps up,
    give|send|drop|shoot me|us a|an shout|ping|heads-up|heads|message|note|dm|nudge|notification|update|alert|line up? when|once|if … $ending,
    a|an? notification|ping|heads-up|alert|message when|once … $ending, be notified|told|pinged|alerted when|once … $ending,
    when|once … $ending … let me|us know, when|once … $ending … $telling me|us?,
    when|once … finishes|completes|ends, holler|shout|yell|ping|notify|dm|msg|buzz when|once … $ending, report back when|once … $ending,
    $telling me|us? on|upon|at … completion, $telling me|us? with the result|outcome, let me|us know how … turns out, let me|us know how … goes|ends,
    tell me|us how … goes|ends
  fillers: is|has|its|rerun|retry|reload|running|current|latest|about|eventually|finally|actually|successfully, or fails|not|breaks|finishes, either way,
    until|till it|its is|s? done|finishes|ends
  unless: START tell & if|whether & !fails|breaks|finishes; START tell & finished|completed|ended & !is|has|its|s
  cues:
    8: $telling me|us & when|once

approve:
  orders: approve, sign off on?, sign … off
  fillers: waiting|pending

decline:
  orders: decline|reject
  loose: deny|refuse, turn down, turn … down
  fillers: waiting|pending

run:
  orders: $starting up|off?, kick|set off, kick|fire|set … off, fire|start|spin|queue … up, spin up, kick, load|refresh|process|rebuild|build,
    give … a run|go|spin|kick|whirl, get|set … going|running|started,
    $starting|create a|an|one new|fresh|manual? run|execution|load|refresh, create another new|fresh|manual? run|execution|load|refresh
  loose: bring … up to date, make|let … run, update|sync|replay|reprocess|re-process|recompute|regenerate|populate,
    … needs|need to? be? run|started|running|triggered|refreshed|refreshing, … needs|need a run|refresh, get|have … run|refreshed|loaded|triggered
  participles: to? be? run|ran|started|running|going|triggered|executed|launched|refreshed|loaded|rebuilt, kicked off
  fillers: only|just|new|fresh|manual|whole|entire|defaults, default|usual|standard parameters|params|values|settings|options, as usual|normal|is,
    no parameters|params|arguments|args
  unless: EACHDAY & !RANGE; RUN & DETAILS; START update|queue of|for|on|in & JOB
  means:
    reload: RUN; THREAD & !JOB|DETAILS
    run: JOB & AGAIN & !RUN|DETAILS
  cues:
    9: $starting|kick|load

# Not a verb: the last command of the thread, with some details changed.
same:
  orders: do? the? same thing? again? but?, again but?, once more, one more time, ditto
  loose: and|now|also|next|then, what|how about
  unless: EACHDAY & !RANGE; GUESSED & !DETAILS; !DETAILS|THREAD
  means:
    reload: THREAD & !DETAILS

refresh:
  commented: true
  orders: rebuild|re-build|reload|recompute|recalc|recalculate|regenerate|repopulate|reprocess|rematerialize|re-create|recreate|update|resync|sync|freshen up?,
    bring|get … up to date, $starting|kick|force|request off? a? refresh|rebuild|reload|update, force-refresh, a refresh|rebuild|reload,
    … needs|need a? refresh|rebuild|refreshing|rebuilding, give … a|another refresh|rebuild,
    … needs|need to be refreshed|rebuilt|updated|reloaded, get|have … refreshed|rebuilt|updated|reloaded, re-materialize,
    $rerunning|run whatever|what|the job|pipeline? that? writes|builds|loads|feeds|populates|produces
  loose: $rerunning|run|load|build|populate|materialize|fix|repair
  participles: to? be? refreshed|rebuilt|updated|reloaded
  fillers: table|again, from scratch
  unless: JOB|DAY; !TABLE; JOBLIKE & !table; START update on|for|of; job|pipeline END
  cues:
    5: TABLE

accept:
  fillers: table

help:
  general: true
  cues:
    130: the|user manual END, START manual END, help|usage|commands|command|instructions|syntax|capabilities|docs, what else? can you|i do|ask|say,
      what do you do,
      what can|does this|the bot do, how do|can|would i|we, how to, how does this|it|the bot? work, how do you work, who|what are you, you can do,
      my options, you able to do & !fix|TABLE|USER & !START did|has|was, did * run|use|send

login:
  cues:
    120: login|log-in|signin|sign-in|dashboard|website|ui, log|sign me? in|into, web page|pages|link|app|interface? & !TABLE|WORD|TRUST|STATE

table:
  covers: STATE|TASK|MINE|SEQUENCE|READERS|who|owns|owner|describe|loaded|dependencies|inputs|hours|days|ago|change|changed|wrong|late|about|old
  unless: START table freshness|status|list|health|overview END
  cues:
    115: TABLE & !JOB; TABLE & LINEAGE|TRUST|TABLESTATE

tables:
  covers: lagging|behind|old|under|loaded
  cues:
    112: WORD & !JOB; TABLES; TRUST|TABLESTATE & !it|this|that; WORD & TRUST|TABLESTATE|LINEAGE; table & HOW|list & !ONE
    41: JOB & LINEAGE & !upstream|downstream|lineage|depend|depends; TRUST|TABLESTATE
    1: START

lineage:
  covers: MINE|READERS
  cues:
    116: TABLE & draw|picture|png|image|graph|diagram|chart|map|visualize|visualise, START lineage

preview:
  covers: FIRST|MINE|first
  unless: JOBLIKE & !table; !TABLE
  cues:
    118: TABLE & DATA & !JOB; TABLE & rows|records|sample|preview & !broke|rule|bad|offending & !LINEAGE
    6: TABLE

audit:
  covers: TRIGGER|manually|paused|resumed|approved|changed|changes|reran|re-ran|reloaded|backfilled|responsible
  cues:
    200: START audit
    110: audit trail?, who|activity, which person|user|genius|idiot|clown, whodunit, was it you|me, by hand, manually|hand started|triggered|run,
      someone|somebody|anyone|anybody manually? run|ran|rerun|reran|retry|start|started|trigger|triggered|kick|kicked|cancelled|stopped|killed|change|touch &
      !owns|owner|maintains; who|someone|somebody|anyone & pause|muted|mute|acked|dismissed|cancel|accepted|unpaused
    65: USER

rows:
  covers: STATE|TASK|FIRST|MINE
  cues:
    100: rows|records|row & !many

timeline:
  covers: STATE|TASK|MINE
  cues:
    90: timeline|picture|png|image|gantt|chart|draw|visualize|visualise|waterfall, time line

stats:
  covers: STATE|TASK|MINE|REPEATED|RANK|COMPARISON|changed|than
  cues:
    200: START stats & !RUN
    117: slow|slower|slowest|runtime|duration|flaky, how long does & TABLE
    85: SPEED & !RUN & !been|far|left, how long is JOB|it running; SPEED & slow|slower|flaky|reliable|longer|stable|usual|lot|often & !RUN;
      how often & RUNSTATE & ONE & !RUN; how many times|failures & FAILED & DAY & ONE & !RUN;
      how long & take|takes & !did|RUN; how long & take & PAST & !RUN;
      how stable & ONE

explain:
  covers: STATE|TASK|MINE|NEVER|REPEATED|CAUSE|keep|keeps|always
  cues:
    80: WHY & ONE; why|explain & !OVERALL|TABLES|anything|everything|jobs|so
    38: START what|which|where & FAILED & ONE & !PAST
    6: JOB|RUN|THREAD|FAILED

days:
  covers: STATE|TASK|MINE|NEVER|no|per|empty
  orders: days
  cues:
    200: START days & !RUN
    70: days|dates|calendar|gaps|gap|missing|coverage|holes|partitions, which|what day|date, by|per day|date & !RUN & ONE|days|calendar|gaps
    35: ONE & PAST & HOW|ASKED, START $opening & !RUN

runs:
  covers: EARLIER|old|older|previous|prior
  cues:
    200: START runs & !RUN
    114: WORD & RUNSTATE & DAY|jobs|runs & !TABLES
    60: runs|history|executions|failures, past|previous results, how many times & !RUN
    52: RUNSTATE & !ONE
    86: how many times & RANGE & !FAILED|RUN; FAILED & AMOUNT|FIRST & JOB & !RUN|WHY
    39: N & !RUN; JOB & last|latest|recent fail|failed|failure|succeed|succeeded|successful|success|good|green & !RUN;
      START what|which & JOB & FAILED & PAST & !RUN; JOB & start|started|begin|began failing|breaking & !RUN
    36: START what & RUNSTATE & !JOB|RUN; START what & did|have i run|start|started|trigger|launch|kick & !ONE;
      DAY & ran|executed|started|triggered|kicked, what|which jobs? was|were|got|did? run & !ONE
    24: ran|latest|last & !ONE|FOLLOWUP

backfills:
  cues:
    200: START backfills & !RUN
    63: backfills & !RUN; any|which backfill & !RUN|THREAD

summary:
  covers: STATE|TASK|no|other
  cues:
    62: OVERALL & !ONE; START did|are|is|have|has|were|was & COMPLETED & !ONE|any|anything|there; how is|s it going & !THREAD|JOB|RUN;
      OVERALL & !JOB|RUN|it|this|that; CLOCK & !JOB|RUN|FAILED; still & FAILED & !ONE; approval|approvals|sign-off & !ONE;
      nightly|overnight|morning|scheduled|daily & COMPLETED|run|ran|go & !ONE|FAILED|what|which;
      everything|all & COMPLETED|ran|run|load|loaded|go|went & START did|has|have|is|are|was|were & !ONE; not|didnt|hasnt|havent run|start|started & !ONE
    25: START is|are|how|everything|all|anything & everything|all|anything|things & !ONE|TABLE|WORD|STATE
    27: $well|rough|busy|bad night|day|morning|shift|weekend & !ONE|TABLE|WORD|$platform|$vendors
    26: DAY & how|happened|happen|$well|report|status|news & !ONE; status|progress|state|health|news|update|updates|report|happened & !ONE|FOLLOWUP
    3: START

jobs:
  covers: no|schedule
  cues:
    50: jobs|pipelines|workflows|dags|schedules, job list, what do|have you|we have|got, what can i|you|we run|start, i|you|we can run|start,
      can be run, available & !JOB|RUN|DAY; paused|disabled|muted|silenced|snoozed & !ONE
    10: list|ls & !JOB|RUN

show:
  covers: MINE|READERS|RECURRING|TRIGGER|FIRST|SEQUENCE|no
  cues:
    111: who owns|maintains & JOB & !TABLE
    40: describe|description|definition|defined|graph|lineage|tasks|steps|parameters|params|arguments|args|inputs|options|upstream|downstream,
      schedule|scheduled|paused|enabled|disabled|muted|silenced|snoozed|cron|next|tonight|due|config|configuration|dependencies|depend|depends|structure,
      owns|owner|yaml|often, look|looks like, when does, what time does & !RUN
    20: show|about|details|detail|info|information|inspect|view|display|open|does|list|jobs, what is|s & JOB|it|job|this & !RUN; START JOB END
    4: JOB

status:
  covers: STATE|TASK|MINE|NEVER|CAUSE|no|recover|recovered
  unless: "!JOB|RUN|THREAD|FOLLOWUP"
  asides: ONEWORD & !TYPED|ASKED
  cues:
    113: JOB & up to date & !TABLE; how much longer & will|until|till|before|left|go & ONE;
      who is|s? on|looking|handling|working|investigating, who has it|this|that|JOB|RUN END & ONE
    30: HOW|RUNSTATE|OVERALL|SPEED|CLOCK & ONE; RUN; HOW & FOLLOWUP; how many rows|records & ONE
    7: JOB|RUN|THREAD
    2: START & !TABLE|WORD
