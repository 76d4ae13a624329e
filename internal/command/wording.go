package command

import (
	"strings"
	"sync"
)

// order is one way of telling the bot to do something. Details may follow every phrase.
type order struct {
	verb    Verb
	loose   bool // the words have other meanings, so a change waits for a yes
	wording phrases
}

const (
	starting  = "run|start|trigger|launch|execute|exec|kickoff|kick-off|kickstart|kick-start|fire|begin|initiate|invoke|submit|queue|enqueue|do|perform"
	schedule  = "schedule|schedules|scheduling|scheduler|cron|timer|scheduled|automatic"
	rerunning = "rerun|retry|restart|redo|repeat|retrigger|relaunch|resubmit|reexecute|re-execute|re-trigger|re-try|reattempt"
	stopping  = "cancel|stop|abort|kill|halt|terminate|interrupt"
	asking    = "show|give|print|display|tell|list|get|see|view|render"
)

// orders is tried from the top, and the first phrase that accounts for the whole message wins.
var orders = []order{
	{Plan, false, `plan out?, dry-run|dryrun|preview|simulate|rehearse|test-run, dry|test run, ` + starting + `|make|kick off? a? dry-run|dryrun|preview|plan|simulation,
		` + starting + `|kick off? a? dry|test run, ` + starting + ` … as|in|with? a? dry-run|dryrun|preview mode?, ` + starting + ` … as|in? a? dry run mode?,
		` + asking + `? me|us? the|a? execution|run|query|rendered|generated? plan|sql|statements|queries|preview|dry-run that? would|will? be? run|sent|executed?,
		what is|s the execution? plan|sql, ` + asking + `? me|us? what|which sql|statements|queries|tasks? would|will … do|run|execute|send,
		` + asking + `? me|us? what|which sql|statements|queries|tasks? … would|will do|run|execute|send, what|which sql|statements|queries does … run|execute|send,
		` + asking + `? me|us? what would|will happen|run if|when i|we|you ran|run|started|start, what would|will running … do, ` + asking + ` me|us? what running … would|will do,
		` + asking + ` … plan|sql|statements, pretend to run, check what … would|will do|run,
		` + asking + ` me|us? the sql|statements|queries that? … would|will run|send|execute, what would|will be? run|executed`},
	{Backfill, false, `backfill|backload|catchup|catch-up, back fill|load, ` + starting + `|kick off? a|the? back fill,
		catch up on?, catch … up, fill in?, a backfill, ` + starting + `|kick off? … backfill`},
	{Pause, false, `pause|suspend|disable|deactivate|unschedule|freeze, turn|switch|shut off, turn|switch|shut … off, put … on hold|pause|ice,
		` + stopping + `|hold … ` + schedule + `, stop|halt … nightly|daily|hourly|future runs, take … off its|the? schedule`},
	{Pause, true, `hold|snooze|mute, stop|keep|prevent … from running automatically|nightly|daily?`},
	{Resume, false, `resume|unpause|un-pause|enable|re-enable|reenable|activate|reactivate|re-activate|unsuspend|unfreeze,
		turn|switch back? on, turn|switch … back? on, start|restart|restore|continue … ` + schedule + `, put … back on its|the? schedule, take … off hold|pause`},
	{Resume, true, `schedule|reschedule … again`},
	{Reload, false, `reload, re load, ` + starting + ` a full? reload, fully|completely ` + rerunning + `|reload, ` + starting + `? a? full|complete rerun|reload,
		` + rerunning + `|reload … from scratch, ` + rerunning + `|reload … from the start|beginning|top, ` + rerunning + `|reload … in full, ` + rerunning + `|reload … completely|fully|entirely,
		` + rerunning + `|reload … all|every|each of? the? task|tasks|step|steps, ` + rerunning + `|reload everything|all,
		` + rerunning + `|reload the whole|entire thing?, run everything|all tasks|steps? … again`},
	{Reload, true, `start … over, run … again from scratch, run … again from the start|beginning|top`},
	{Rerun, false, rerunning + `, re run|try, ` + starting + `|kick? off? a rerun|retry, try … again, give … another go|try|shot`},
	{Rerun, true, `resume|continue|finish|repair, carry on, pick up, pick … back? up`},
	{Cancel, false, stopping + `, call off, call … off, kill off`},
	{Cancel, true, `stop running, end|scrap|abandon, shut down, shut … down, pull the plug on?`},
	{Run, false, starting + ` up|off?, kick|set off, kick|fire|set … off, fire|start|spin|queue … up, spin up, kick,
		load|refresh|process|rebuild|build, give … a run|go|spin|kick|whirl, get|set … going|running|started,
		` + starting + `|create a|an|another|one new|fresh|manual? run|execution|load|refresh`},
	{Run, true, `bring … up to date, make|let … run, update|sync|replay|reprocess|re-process|recompute|regenerate|populate, … needs|need to? be? run|started|running|triggered|refreshed|refreshing,
		… needs|need a run|refresh, get|have … run|refreshed|loaded|triggered`},
	{same, false, `do? the? same thing? again? but?, again but?, once more, one more time, ditto`},
	{same, true, `and|now|also|next|then, what|how about`},
}

// participles order something only after a request: "I need JOB paused".
var participles = map[Verb]phrases{
	Run:      `to? be? run|ran|started|running|going|triggered|executed|launched|refreshed|loaded|rebuilt, kicked off`,
	Backfill: `backfilled|back-filled, caught up`,
	Rerun:    `retried|restarted|redone`,
	Reload:   `reloaded`,
	Cancel:   `cancelled|canceled|stopped|killed|aborted`,
	Pause:    `paused|disabled|suspended, turned|switched off`,
	Resume:   `resumed|unpaused|enabled, turned|switched back? on`,
}

// same is the thread's last command with some details changed.
const same Verb = "same"

// Wording around an order.
const (
	greetings phrases = `hi|hey|hello|hiya|yo|heya|howdy|morning|afternoon|evening|greetings there|team|all|again|everyone|folks|medallion?, good morning|afternoon|evening|day,
		dear? medallion? bot|@bot|medallion-bot|@medallion-bot|@medallion|/bot|/medallion|buddy|mate|friend`
	openers phrases = `ok|okay|alright|right|so|well|um|hmm|oh|great|cool|nice|perfect|good|fixed|actually|sorry|yes|yeah|yep|sure|urgent|btw, all right|good|fixed,
		quick|one question|favor|favour|request|one, just|only|temporarily|kindly|quickly|manually|simply|immediately|now|also|and, sorry to bother you, excuse me,
		go ahead? and?, do me a favor|favour and?, be a dear|pal and?, try to|and, it|that is|s fixed now?`
	// requests make a command of what ends in a question mark.
	requests phrases = `can|could|would|will you please|kindly|maybe|possibly|just? help? me? to?, please do?, would|do you mind, mind,
		would you be so? kind|able enough|as? to, any chance you can|could, do you think you can|could, i was|am? wondering if you can|could,
		it would be great|nice|good if you could|can, i|id would? appreciate it? if you could|can, can|could i ask you to`
	wishes phrases = `i need|want you? to, i would like|love you? to, id like|love you? to, i wanna, lets, let us, feel free to,
		can|could|may i|we please? get|have|see, let me see|know, i|id would? like|want|need to see|know`
	// musings may be only thinking aloud, so a change waits for a yes.
	musings phrases = `we need|want|have to, need|want|have to, wed like to, we would like to, can|could we, it? s|is? time to, its time to, i|we need|want, need,
		id like, i would like, are you able to, can|could someone|somebody, gotta, help me, you can|may, then, try, how about, i|id would? appreciate, requesting, we|i would? like, it would be great|nice|good to`
	// reasons say why the time has come. They are only half understood, so a change waits for a yes.
	reasons phrases = `now? that|since|because|as? the? source|upstream? *|data|load|file|files|table|fix|everything data|load|table|tables|files? is|are|was|has|have|looks|s just|now|finally|been|all? fixed|ready|loaded|in|back|done|there|landed|arrived|repaired|good|late|stale|merged|deployed now?,
		i|we have? just? fixed|repaired|corrected the? *|it|data|that data|table|rows?`
	courtesies phrases = `please, thanks|thank you? a? so|very? much|lot|bunch|million? in? advance?, many thanks, cheers|ta|tia, much? appreciated, appreciate it,
		right? now, right|straight away, asap|immediately|quickly|manually|urgently, at once, real quick, as soon as possible, for me|us, bot|mate|buddy,
		when|whenever|if you can|could|would, when|if you get|have a|the? chance|moment|minute|sec|second|time, if you dont mind, if possible, would|will|could|can you`

	// These may be talk about an order, so it waits for a yes: a question with no mark, a note or list item, praise,
	// a report ("rerun failed again"), or a verb that may be a noun ("resume of JOB").
	doubtfulOpeners phrases = `question, (|[|{|-, good|great|nice|cool|perfect run|load|refresh|build|start|rerun|retry|restart|reload|backfill`
	doubtfulOrders  phrases = `a|repeat, same thing? on|in`
	news            phrases = `failed|failing|broken|stuck again?`
	nounLinks               = `of|for|on|in`

	links     phrases = `the|a|an|my|our|its|this|that|as|p|for|of|on|in|with|using|use|called|named|s|parameter|parameters|params|param|args|arguments`
	jobNouns  phrases = `job|pipeline|workflow|dag|etl|flow|data|it|this|that|one|nightly, job =`
	runNouns  phrases = `run|load|refresh|execution|batch|build`
	repeating phrases = `again|another, once more, one more time`

	yeses     phrases = `yes|y|yep|yeah|yup|yea|confirm|confirmed|proceed|approve|approved|affirmative|correct, go ahead, go for it, do it, please do, lets go|do it?, that is|s right|correct|it, ship it`
	mildYeses phrases = `ok|okay|k|sure|go|alright|fine|right|absolutely|exactly|lgtm, sounds|looks good, of course, that one`
	decisions phrases = `confirm|approve|approved|decline|declined`
	noes      phrases = `no|n|nope|nah|nevermind|nvm|decline|declined|negative, never mind, forget about? it|that, dont|not now|yet?, do not, dont do|run? it|that, leave|skip|drop it|that, scratch that, no way`
)

// fillers are the words that an order's verb may have among its details.
var fillers = map[Verb]phrases{
	Run:      `only|just|new|fresh|manual|whole|entire|defaults, default|usual|standard parameters|params|values|settings|options, as usual|normal|is, no parameters|params|arguments|args`,
	Plan:     `only|just|sql|first|run|would|be|look|like, without actually? running|executing|sending it|anything?, but dont actually? run|execute it|anything?`,
	Backfill: `period|range|dates|days|over|across|during|covering|whole|entire|all|history, date range`,
	Rerun: `only|just? the? failed|failing|broken|skipped|remaining task|tasks|step|steps|part|parts|ones|bits|days? only?, and skipped tasks|steps?, only|just? what|whatever failed,
		failures, last|latest, most recent, the rest, where it left|stopped|failed off?`,
	Reload: `last|latest|failed, most recent`,
	Cancel: `current|currently|running|active|ongoing|latest|last|queued|stuck, most recent, in progress, that|which is|s running`,
	Pause:  schedule + ` runs|run|trigger?, nightly|daily|hourly|future runs?, trigger|all, for now, for a while|bit, for the time being, until further notice, temporarily`,
	Resume: schedule + ` runs|run|trigger?, nightly|daily|hourly runs?, trigger|again|all`,
}

// Wording of the details.
const (
	operators  phrases = `=|:|is|as|of|to|equals|being|->|→, parameter|param? is? set|equal to, parameter|param =|:|is|as|of`
	onlyTask   phrases = `but? only|just run? the? task|step?, task|step =|:?`
	fromTask   phrases = `everything? from the? task|step?, start|starting|beginning|begin|resuming from|at|with the? task|step?, at the? task|step?`
	downstream phrases = `on|onward|onwards|forward|down|downward|downwards|downstream, and|plus|with all|everything|whatever|its|the? tasks? downstream|after|below|following|dependents of? it|that|tasks?, to the end`
	gapsOnly   phrases = `but? only|just? the|any|all? missing|unloaded days|dates|ones? only?, only|just? the|any? gaps|holes only?, missing-only, only-missing,
		only|just? what is|s missing, only|just? the? days that are? missing, skip|skipping the? days? that? are? already? loaded|existing days|ones?`
	eachDay phrases = `inclusive|inclusively|incl, both? days|ends? included, each|every day, all the? days|dates, all of, day by day, one day at a time`
	// doubtfulValues are more often a value left out, or a date that a text parameter will not resolve.
	doubtfulValues         = `today|yesterday|tomorrow|please|thanks|unless|if|when|and|with|same|tbd|todo|whatever|value|xxx`
	dayNouns       phrases = `the? day|date|partition of|is?, the? day|date set to, business|run|load date, as of, dated|against`
	rangeStart     phrases = `from|between|since =|:?, start|starting|beginning|begin from|on|at|date|=|:? =|:?`
	rangeEnd       phrases = `to|through|thru|until|till|til =|:?, up to|until|through and? including?, to and including, and? end|ending on|at|date|=|:? =|:?`
	rangeJoins     phrases = rangeEnd + `, -|->|→, . .`
	numberWords            = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen"
	ordinals               = `first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth
		nineteenth twentieth twenty-first twenty-second twenty-third twenty-fourth twenty-fifth twenty-sixth twenty-seventh twenty-eighth twenty-ninth thirtieth thirty-first`
	monthNames         = "january february march april may june july august september october november december"
	dayNames           = "sunday monday tuesday wednesday thursday friday saturday"
	dateWords  phrases = `today|yesterday|tomorrow|ago|last|past|previous|next|week|weeks|month|months|year|quarter|since|between|before|first`
)

// cue is wording that marks a question as one for a verb. Where a message has several, the first here wins.
type cue struct {
	verb    Verb
	wording phrases
}

var cues = []cue{
	{Help, `help|usage|commands|command|manual|instructions|syntax|capabilities|docs, what else? can you|i do|ask|say, what do you do, what can|does this|the bot do, how do|can|would i|we, how to,
		how does this|it|the bot? work, how do you work, who|what are you, you can do, my options, you able to do`},
	{Login, `login|log-in|signin|sign-in|dashboard|website|ui, log|sign me? in|into, web page|pages|link|app|interface?`},
	{Audit, `audit log|trail|logs?, who|activity`},
	{Rows, `rows|records, row`},
	{Timeline, `timeline|picture|png|image|gantt|chart|draw|visualize|visualise, time line`},
	{Explain, `why|explain|explanation|reason|cause|caused|diagnose|debug|investigate|troubleshoot|error|errors|wrong|problem|issue|postmortem, how come, what happened|broke|killed`},
	{Days, `days|dates|calendar|gaps|gap|missing|coverage|holes|partitions, which|what day|date, by|per day|date`},
	{Runs, `runs|history|executions|failures|backfills, past|previous results, how many times`},
	{Jobs, `jobs|pipelines|workflows|dags|schedules, job list, what do|have you|we have|got, what can i|you|we run|start, i|you|we can run|start, can be run, available`},
	{Show, `describe|description|definition|defined|graph|lineage|tasks|steps|parameters|params|arguments|args|inputs|options|schedule|scheduled|paused|enabled|disabled|cron|next|config|configuration|dependencies|depend|depends|tables|structure|owns|owner|yaml|often,
		who owns, look|looks like, when does, what time does`},
	{Status, `status|state|progress|doing|going|eta|result|results|outcome|health|healthy|ok|okay|alright|fine|good|green|stuck|ready|worked|work|working|over|check|update|news|ran|latest|last|far|long|along|coming|looking|how|did|has|when|where|happening|up|loaded,
		up to date`},
	{Show, `show|about|details|detail|info|information|inspect|view|display|open|does, what is|s`},
	{Jobs, `list|ls`},
}

// states are the words for how a run stands.
var states = []struct {
	name    string
	wording phrases
}{
	{"failed", `failed|fail|fails|failing|failures|failure|broken|broke|break|crash|crashed|errored|red|unsuccessful|die|died, fall|fell over, blow|blew up`},
	{"running", `running|active|ongoing|executing|in-progress|underway, in progress|flight, going on`},
	{"queued", `queued|waiting|pending|queue`},
	{"cancelled", `cancelled|canceled|aborted|stopped|killed`},
	{"completed", `completed|complete|succeeded|succeed|successful|successfully|success|passed|pass|finished|finish|done`},
}

// smallWords may stand anywhere in a question without changing what it asks.
const smallWords phrases = `what|which|is|are|was|were|be|been|s|am|do|have|had|there|here|i|we|you|me|us|my|our|your|it|its|they|them|the|a|an|any|anything|anyone|all|some|everything|something,
	this|that|these|those|of|for|on|in|to|with|at|from|by|and|or|as|if|whether|so|not|didnt|isnt|hasnt|havent|wasnt|arent|doesnt|can|could|will|would,
	tell|give|get|got|see|look|know|find|out|print|pull|bring|send|fetch|share|provide|let|remind|need|needs|want|take|takes|took|taking|accept|accepts|require|support|use|uses|used|exist|exists,
	recent|recently|lately|most|current|currently|still|yet|already|ever|again|just|only|right|past|previous|earlier|newest|few|couple|many|much|more|full|whole|quick|brief|overview|summary|exactly|actually|really|usually,
	job|pipeline|workflow|dag|etl|run|load|loads|refresh|execution|backfill|task|step|data|one|ones|things|time|times|log|logs|message|link|page|rule|check|checks|quality|sample|bad|offending|invalid|violating|violated,
	go|went|gone|keep|keeps|made|make|start|started|triggered|kicked|off|launched|asked|requested|resumed|approved|changed|reran|reloaded|backfilled|end|ended|stop|write|writes|read|reads|fire|happen|happened,
	configured|set|registered|empty|filled|covered|nightly|overnight|morning|night|moment|back|down|well|properly|through|into|idea|curious|wondering|wonder|matter|root|like|than|other|every|each|no|entries|actions|requests|people,
	im|ive|id|lost|confused|new|understand|supported|offer|options|guide|kind|kinds|sort|type|types|names|name|called|defined|existing|known|access|able|possible|around|now|today|please,
	break|walk|run-down|rundown|recap|report|review|read|peek|glance|line|word|story|deal|situation|stand|stands|standing|getting|come|came|turn|turned|behaving|performing|progressing,
	expect|expects|expected|needed|required|pass|contain|contains|include|includes|consist|inside|touch|touches|produce|produces|build|builds|built|setup|set-up|purpose,
	figure|dig|exact|real|actual|main|specific|suddenly|constantly|always|again|fully|cleanly|correctly|smoothly|end-to-end|since|during|over|before|after|until,
	attempt|attempts|try|record|past|old|older|historical|prior|own|there|yours|mine|their|bot|system|warehouse|team|someone|somebody|anybody|else|then|too|also|but,
	holding|alive|successes|happy|trouble|fare|faring|managed|manage|has|having|such|those|lot|lots|handle|loading|refreshed|executed|execute|trigger|launch|kick|hit|throw|threw|raise|raised`

// friendlyEmoji follow a colon.
const (
	friendlyEmoji   = "pray: +1: thumbsup: smile: slightly_smiling_face: smiley: blush: rocket: wave: heart: raised_hands: tada: bow: ok_hand: skin-tone-2: skin-tone-3: skin-tone-4: skin-tone-5: skin-tone-6: ) -)"
	friendlySymbols = "🙏👍🙂😊😀😃😄🚀👋❤🙌🎉👌🏻🏼🏽🏾🏿\ufe0f"
)

// spellings maps other ways of writing a word to the one that the tables use.
var spellings = map[string]string{
	"pls": "please", "plz": "please", "plse": "please", "pleas": "please", "thx": "thanks", "ty": "thanks", "thanx": "thanks", "tnx": "thanks", "u": "you", "ya": "you",
	"re-run": "rerun", "back-fill": "backfill", "back-fills": "backfills", "re-load": "reload", "re-start": "restart", "w/": "with", "&": "and",
	"whats": "what", "hows": "how", "wheres": "where", "whos": "who", "thats": "that", "yesterdays": "yesterday", "todays": "today", "yday": "yesterday", "sept": "sep",
	"whatre": "what", "whyd": "why", "howd": "how", "whatd": "what", "whys": "why", "whens": "when", "gimme": "give", "lemme": "let", "r": "are", "abt": "about", "rn": "now", "atm": "now",
}

// gerunds are read as their verbs after "would you mind".
var gerunds = map[string]string{
	"running": "run", "starting": "start", "kicking": "kick", "triggering": "trigger", "launching": "launch", "executing": "execute", "firing": "fire",
	"loading": "load", "refreshing": "refresh", "rerunning": "rerun", "re-running": "rerun", "retrying": "retry", "restarting": "restart", "reloading": "reload",
	"backfilling": "backfill", "back-filling": "backfill", "cancelling": "cancel", "canceling": "cancel", "stopping": "stop", "killing": "kill",
	"pausing": "pause", "resuming": "resume", "turning": "turn", "disabling": "disable", "enabling": "enable", "doing": "do",
	"showing": "show", "listing": "list", "checking": "check", "explaining": "explain", "telling": "tell", "planning": "plan",
}

// vocabulary is every word that has a meaning in the grammar.
var vocabulary = sync.OnceValue(func() map[string]bool {
	lists := []phrases{greetings, openers, requests, wishes, musings, reasons, courtesies, links, jobNouns, runNouns, repeating, yeses, mildYeses, noes,
		operators, onlyTask, fromTask, downstream, gapsOnly, eachDay, rangeStart, rangeEnd, dayNouns, rangeJoins, ordinals, monthNames, dayNames, dateWords, smallWords, chatter, "limit cursor user anyway"}
	for _, o := range orders {
		lists = append(lists, o.wording, fillers[o.verb], participles[o.verb])
	}
	for _, c := range cues {
		lists = append(lists, c.wording)
	}
	for _, s := range states {
		lists = append(lists, s.wording)
	}
	for _, h := range hedges {
		lists = append(lists, h.wording)
	}
	words := map[string]bool{}
	for _, list := range lists {
		for _, w := range strings.FieldsFunc(string(list), func(r rune) bool { return strings.ContainsRune(" \t\n,|?", r) }) {
			words[w] = true
		}
	}
	for other := range spellings {
		words[other] = true
	}
	return words
})
