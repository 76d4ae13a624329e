package cadence_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"medallion-bot/internal/cadence"
)

func parse(t *testing.T, cron, zone string) *cadence.Cadence {
	t.Helper()
	c, err := cadence.Parse(cron, zone)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func utc(text string) time.Time {
	instant, _ := time.Parse("2006-01-02 15:04", text)
	return instant
}

func TestNext(t *testing.T) {
	for _, c := range []struct{ cron, zone, from, want string }{
		{"30 2 * * *", "Europe/Madrid", "2027-03-27 00:00", "03-27 01:30, 03-28 01:00, 03-29 00:30"},
		{"30 2 * * *", "Europe/Madrid", "2027-10-30 00:00", "10-30 00:30, 10-31 00:30, 11-01 01:30"},
		{"30 2 * * *", "Europe/Madrid", "2027-10-31 01:10", "11-01 01:30, 11-02 01:30, 11-03 01:30"}, // started in the repeated hour
		{"0 2,3 * * *", "Europe/Madrid", "2027-03-28 00:00", "03-28 01:00, 03-29 00:00, 03-29 01:00"},
		{"30 * * * *", "Europe/Madrid", "2027-10-31 00:00", "10-31 00:30, 10-31 01:30, 10-31 02:30"},
		{"30 * * * *", "Europe/Madrid", "2027-03-28 00:00", "03-28 00:30, 03-28 01:30, 03-28 02:30"},
		{"0 3 * * *", "", "2027-01-01 03:00", "01-02 03:00, 01-03 03:00, 01-04 03:00"},
		{"0 0 5 * MON", "UTC", "2027-01-01 00:00", "01-04 00:00, 01-05 00:00, 01-11 00:00"},
		{"0 0 L * *", "UTC", "2027-01-01 00:00", "01-31 00:00, 02-28 00:00, 03-31 00:00"},
		{"0 12 * * *", "Europe/Madrid", "2040-12-30 00:00", "12-30 11:00, 12-31 11:00, 01-01 11:00"},
	} {
		schedule, slot := parse(t, c.cron, c.zone), utc(c.from)
		var got []string
		for range 3 {
			slot = schedule.Next(slot)
			got = append(got, slot.UTC().Format("01-02 15:04"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

// These zones change at midnight, by half an hour, by two hours, at 02:45, and around Ramadan.
var zones = []string{"Europe/Madrid", "America/New_York", "America/Santiago", "America/Havana", "Australia/Lord_Howe", "Antarctica/Troll",
	"Pacific/Chatham", "Africa/Casablanca", "Asia/Kolkata"}

func TestADailySlotComesOnceADayInAnyZone(t *testing.T) {
	for _, zone := range zones {
		for _, cron := range []string{"0 0", "30 0", "0 1", "45 1", "0 2", "15 2", "50 2", "0 3", "30 23"} {
			c := parse(t, cron+" * * *", zone)
			slot, count := c.Next(time.Date(2028, 1, 1, 0, 0, -1, 0, c.Zone)), 0
			for ; slot.Year() == 2028; count++ {
				next := c.Next(slot)
				// A restart at any moment between two slots must find the same one.
				for _, restart := range []time.Time{slot.Add(time.Nanosecond), slot.Add(40 * time.Minute), next.Add(-time.Nanosecond)} {
					if got := c.Next(restart); !got.Equal(next) || next.Sub(slot) < 21*time.Hour {
						t.Fatalf("%s in %s: after %v comes %v, and after %v comes %v", cron, zone, slot, next, restart, got)
					}
				}
				slot = next
			}
			if count != 366 {
				t.Errorf("%s in %s: %d slots in 366 days", cron, zone, count)
			}
		}
	}
}

func TestASlotForEveryHourFollowsRealTime(t *testing.T) {
	for _, zone := range zones {
		c := parse(t, "*/30 * * * *", zone)
		for slot := c.Next(utc("2027-01-01 00:00")); slot.Year() < 2028; {
			next := c.Next(slot)
			if next.Sub(slot) != 30*time.Minute {
				t.Fatalf("%s: after %v comes %v", zone, slot, next)
			}
			slot = next
		}
	}
}

func TestADailyScheduleByDateGivesEachDateOnce(t *testing.T) {
	zones := []string{"Europe/London", "Europe/Madrid", "America/New_York", "Australia/Sydney",
		"Australia/Lord_Howe", "Antarctica/Troll", "Atlantic/Azores"}
	for _, zone := range zones {
		for half := range 48 {
			cron := fmt.Sprintf("%d %d * * *", half%2*30, half/2)
			daily := parse(t, cron, zone).ByDate()
			slot := daily.Next(utc("2026-01-01 00:00"))
			for want := slot.UTC(); want.Year() == 2026; slot = daily.Next(slot) {
				dates := daily.Dates(slot)
				for _, date := range dates {
					if date != want.Format(time.DateOnly) || dates[len(dates)-1] != slot.UTC().Format(time.DateOnly) {
						t.Fatalf("%s in %s: the slot at %v gives %v, want %s", cron, zone, slot, dates, want.Format(time.DateOnly))
					}
					want = want.AddDate(0, 0, 1)
				}
			}
		}
	}
	if dates := parse(t, "30 0 * * MON,WED", "Europe/London").ByDate().Dates(utc("2026-11-04 00:30")); len(dates) != 1 {
		t.Errorf("a day that is not scheduled was made up for: %v", dates)
	}
}

func TestWords(t *testing.T) {
	for cron, want := range map[string]string{
		"0 3 * * *": "Every day at 03:00", "@daily": "Every day at 00:00", "15 6,18 * * *": "Every day at 06:15 and 18:15",
		"0 9 * * MON-FRI": "Every weekday at 09:00", "0 9 * * 6,7": "Every Saturday and Sunday at 09:00",
		"0 4 1,15 * *": "On the 1st and 15th of every month at 04:00", "0 0 1 1 *": "On the 1st of January at 00:00",
		"0 23 L * *": "On the last day of every month at 23:00", "* * * * *": "Every minute", "*/15 * * * *": "Every 15 minutes",
		"0 * * * *": "Every hour", "5 * * * *": "Every hour at :05", "0 */2 * * *": "Every 2 hours",
		"0 */5 * * *": "Every 5 hours from 00:00 to 20:00", "*/30 9-17 * * 1-5": "Every weekday, every 30 minutes from 09:00 to 17:30",
		"*/7 * * * *": "Cron */7 * * * *", "0 3 1 * MON": "Cron 0 3 1 * MON", "0 3 * * FRI#3": "Cron 0 3 * * FRI#3", "0 3 * 6 *": "Cron 0 3 * 6 *",
	} {
		if got := parse(t, cron, "Europe/Madrid").Words(); got != want+" · Europe/Madrid" {
			t.Errorf("%s: got %s", cron, got)
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{"0 0 3 * * *", "", "five fields"}, {"", "", "five fields"}, {"61 * * * *", "", "not a cron expression"}, {"0 0 30 2 *", "", "never fires"},
		{"@every 5m", "", "no fixed slots"}, {"TZ=UTC 0 3 * * *", "", `"timezone"`}, {"0 3 * * *", "Madrid", "not a time zone"},
		{"0 3 * * *", "Local", "not a time zone"},
	} {
		if _, err := cadence.Parse(c[0], c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%v: got %v", c, err)
		}
	}
}
