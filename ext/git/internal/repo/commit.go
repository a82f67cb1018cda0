package repo

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/whelk-sh/whelk/internal/gnu"
)

// Signature says who did something, and when.
type Signature struct {
	Name, Email string
	When        time.Time
}

// Person is "Name <email>".
func (s Signature) Person() string { return s.Name + " <" + s.Email + ">" }

func (s Signature) String() string {
	return fmt.Sprintf("%s %d %s", s.Person(), s.When.Unix(), s.When.Format("-0700"))
}

// ParseSignature reads "Name <email>" and any time after it. Like git, it makes the best of a bad one.
func ParseSignature(text string) Signature {
	name, rest, _ := strings.Cut(text, "<")
	email, rest, _ := strings.Cut(rest, ">")
	stamp, zone, _ := strings.Cut(strings.TrimSpace(rest), " ")
	seconds, _ := strconv.ParseInt(stamp, 10, 64)
	offset, _ := strconv.Atoi(zone)
	return Signature{strings.TrimSpace(name), email, time.Unix(seconds, 0).In(time.FixedZone("", offset/100*3600+offset%100*60))}
}

// Commit is a parsed commit.
type Commit struct {
	ID, Tree          ID
	Parents           []ID
	Author, Committer Signature
	Message           string
}

// SplitMessage returns the first paragraph as one line, and the rest.
func SplitMessage(message string) (subject, body string) {
	var words []string
	body = strings.TrimLeft(message, "\n")
	for body != "" {
		var line string
		if line, body, _ = strings.Cut(body, "\n"); strings.TrimSpace(line) == "" {
			break
		}
		words = append(words, strings.TrimRight(line, " \t\r"))
	}
	return strings.Join(words, " "), strings.TrimLeft(body, "\n")
}

// Subject is the first paragraph of the message, as one line.
func (c *Commit) Subject() string {
	subject, _ := SplitMessage(c.Message)
	return subject
}

// eachHeader visits the headers of a commit or a tag, and returns the message.
func eachHeader(text string, visit func(name, value string)) string {
	headers, message, _ := strings.Cut(text, "\n\n")
	for line := range strings.SplitSeq(headers, "\n") {
		name, value, _ := strings.Cut(line, " ")
		visit(name, value)
	}
	return message
}

func headerID(value string, of ID) ID {
	id, ok := ParseID(value)
	if !ok {
		Die("object %s is corrupt", of)
	}
	return id
}

// Commit reads a commit. At the edge of a shallow history it has no parents.
func (r *Repo) Commit(id ID) *Commit {
	r.Work(50)
	if c := r.commits[id]; c != nil {
		return c
	}
	defer r.Scope()()
	data := r.readAs(CommitKind, id)
	r.Keep(2*len(data) + 600) // with its share of what walks hold
	c := &Commit{ID: id}
	c.Message = eachHeader(gnu.View(data), func(name, value string) {
		switch name {
		case "tree":
			c.Tree = headerID(value, id)
		case "parent":
			c.Parents = append(c.Parents, headerID(value, id))
		case "author":
			c.Author = ParseSignature(value)
		case "committer":
			c.Committer = ParseSignature(value)
		}
	})
	if r.Shallow()[id] {
		c.Parents = nil
	}
	if r.commits == nil {
		r.commits = map[ID]*Commit{}
	}
	r.commits[id] = c
	return c
}

// TreeOf is the tree of a commit, and the zero ID for none.
func (r *Repo) TreeOf(commit ID) ID {
	if commit.IsZero() {
		return commit
	}
	return r.Commit(commit).Tree
}

// FirstParent is the zero ID for a root.
func (c *Commit) FirstParent() ID {
	if c.Parents == nil {
		return ID{}
	}
	return c.Parents[0]
}

// WriteCommit stores a commit.
func (r *Repo) WriteCommit(c Commit) ID {
	if strings.Contains(c.Message, "\x00") {
		Die("a NUL byte in commit log message not allowed.")
	}
	text := fmt.Appendf(nil, "tree %s\n", c.Tree)
	for _, parent := range c.Parents {
		text = fmt.Appendf(text, "parent %s\n", parent)
	}
	return r.Write(CommitKind, fmt.Appendf(text, "author %s\ncommitter %s\n\n%s", c.Author, c.Committer, c.Message))
}

// Tag is a parsed annotated tag.
type Tag struct {
	Target        ID
	Name, Message string
	Tagger        Signature
}

// Tag reads an annotated tag.
func (r *Repo) Tag(id ID) (t Tag) {
	t.Message = eachHeader(gnu.View(r.readAs(TagKind, id)), func(name, value string) {
		switch name {
		case "object":
			t.Target = headerID(value, id)
		case "tag":
			t.Name = value
		case "tagger":
			t.Tagger = ParseSignature(value)
		}
	})
	return t
}

// WriteTag stores an annotated tag.
func (r *Repo) WriteTag(t Tag) ID {
	return r.Write(TagKind, fmt.Appendf(nil, "object %s\ntype %s\ntag %s\ntagger %s\n\n%s", t.Target, r.KindOf(t.Target), t.Name, t.Tagger, t.Message))
}

// Peel follows tags to what they name.
func (r *Repo) Peel(id ID) (ID, Kind) {
	defer r.Scope()()
	for {
		if kind := r.KindOf(id); kind != TagKind {
			return id, kind
		}
		id = r.Tag(id).Target
	}
}

// PeelTo follows tags and commits to an object of the wanted kind.
func (r *Repo) PeelTo(want Kind, id ID) (ID, bool) {
	id, kind := r.Peel(id)
	if kind == CommitKind && want == TreeKind {
		return r.Commit(id).Tree, true
	}
	return id, kind == want
}
