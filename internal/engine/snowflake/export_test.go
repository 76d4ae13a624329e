package snowflake

import (
	"database/sql/driver"
	"time"

	sf "github.com/snowflakedb/gosnowflake/v2"

	"medallion-bot/internal/engine"
)

// Hurry shortens an engine's pauses, and sets how long it waits for a cancel to be confirmed.
func Hurry(e engine.Engine, cancel time.Duration) engine.Engine {
	p := &e.(*warehouse).Patience
	p.FirstPause, p.History, p.Cancel = time.Millisecond, time.Millisecond, cancel
	return e
}

// BareConnector is the driver as the adapter sets it up, for use with database/sql. clientConfig may name an sf_client_config.json.
func BareConnector(e engine.Engine, clientConfig string) driver.Connector {
	config, _ := e.(*warehouse).config()
	config.ClientConfigFile = clientConfig
	return sf.NewConnector(sf.SnowflakeDriver{}, config)
}
