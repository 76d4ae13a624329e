package changes_test

import _ "medallion-bot/internal/task/all" // some tests have a task of another type write their source
