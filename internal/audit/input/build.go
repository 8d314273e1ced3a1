package input

import (
	"path/filepath"
	"regexp"
	"strings"
)

// build is what a Maven or Gradle file shows of the versions whose default acks differs.
type build struct {
	folder string
	// oldClient is where it asks for a Java client before 3.0, as Spring Boot up to 2.5 does.
	oldClient Place
	// newCloudStream says that it asks for Spring Cloud Stream 5.0.2 or later.
	newCloudStream bool
}

// beforeVersion matches what stands between an artifact and its version, in Maven and in Gradle.
const beforeVersion = `(?:</artifactId>\s*<version>|:|["']\)?\s+version\s+["'])`

var (
	oldClient = regexp.MustCompile(`(?:spring-boot-(?:starter-parent|dependencies|gradle-plugin)|org\.springframework\.boot)` + beforeVersion + `(?:1\.|2\.[0-5]\.)|` +
		`kafka-clients` + beforeVersion + `[0-2]\.|<kafka\.version>[0-2]\.`)
	newCloudStream = regexp.MustCompile(`spring-cloud-(?:starter-)?stream[\w-]*` + beforeVersion + `(?:5\.0\.(?:[2-9]|\d\d)|5\.[1-9]|[6-9]\.)`)
)

func readBuild(r *reader, text string) {
	if name := filepath.Base(r.file); name != "pom.xml" && name != "build.gradle" && name != "build.gradle.kts" {
		return
	}
	text = blankXMLComments(text)
	b := build{folder: filepath.Dir(r.file), newCloudStream: newCloudStream.MatchString(text)}
	if at := oldClient.FindStringIndex(text); at != nil {
		b.oldClient = r.at(1 + strings.Count(text[:at[1]], "\n"))
	}
	r.builds = append(r.builds, b)
}

// buildOf puts together the builds of the folders above a file.
func (inv *Inventory) buildOf(file string) build {
	var all build
	for _, b := range inv.builds {
		if inside, err := filepath.Rel(b.folder, file); err == nil && filepath.IsLocal(inside) {
			all.newCloudStream = all.newCloudStream || b.newCloudStream
			if b.oldClient != (Place{}) {
				all.oldClient = b.oldClient
			}
		}
	}
	return all
}
