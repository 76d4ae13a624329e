package words

import (
	"testing"
	"time"
)

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{Count(1, "row"), "1 row"}, {Count(0, "row"), "0 rows"}, {Count(int64(1200), "row"), "1,200 rows"},
		{List([]string{"a", "b"}, 2), "a, b"}, {List([]string{"a", "b", "c"}, 2), "a, b and 1 more"}, {List(nil, 2), ""},
		{More(0), ""}, {More(3), "… and 3 more"},
		{Duration(0), "<1 ms"}, {Duration(1500 * time.Millisecond), "1.5 s"}, {Duration(61 * time.Minute), "1 h 1 min"},
		{Dotted("", "a", Labelled("run", ""), Labelled("run", "7")), "a · run 7"},
		{Clip("数据\n 数据", 4), "数据 …"}, {Clip("abcd", 4), "abcd"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
