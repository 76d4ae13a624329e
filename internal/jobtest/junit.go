package jobtest

import (
	"encoding/xml"
	"fmt"
	"strings"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suite junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Time    string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit writes results in the XML that CI services read.
func JUnit(results []Result) []byte {
	suite := junitSuite{junitCounts: junitCounts{Name: "bot test", Tests: len(results)}}
	var seconds float64
	for _, result := range results {
		one := junitCase{Name: result.Name, Class: result.Job, File: result.File, Time: fmt.Sprintf("%.3f", result.Seconds)}
		first, _, _ := strings.Cut(result.Message, "\n")
		switch result.Status {
		case Passed:
		case Failed:
			one.Failure, suite.Failures = &junitMessage{first, result.Message}, suite.Failures+1
		case Broken:
			one.Error, suite.Errors = &junitMessage{first, result.Message}, suite.Errors+1
		}
		suite.Cases, seconds = append(suite.Cases, one), seconds+result.Seconds
	}
	suite.Time = fmt.Sprintf("%.3f", seconds)
	encoded, _ := xml.MarshalIndent(junitSuites{junitCounts: suite.junitCounts, Suite: suite}, "", "  ") // text and numbers always encode
	return []byte(xml.Header + string(encoded) + "\n")
}
