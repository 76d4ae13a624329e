package pattern_test

import _ "medallion-bot/internal/trigger" // the sample jobs have triggers
