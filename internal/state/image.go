package state

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// Image is a State between calls, as plain data that names things as scripts do.
// Functions are not in it, since only the interpreter can rebuild them.
type Image struct {
	Vars                   []VarImage
	Flags, Shopts          []string
	Aliases, Hashed, Traps []Entry
	Zero, LastArg, Dir     string
	Args, DirStack         []string
	Status                 int
	PipeStatus             []int
	LastJob, OptionOffset  int
	Started                time.Time
	// Seeded says that RANDOM goes on from Seed, having last given LastRandom.
	Seeded     bool
	Seed       uint32
	LastRandom int64
}

// VarImage is a variable. A scalar's value is its one entry.
type VarImage struct {
	Name, Attributes string
	Set, Dynamic     bool
	Entries          []Entry
}

// Entries lists a table in order of key.
func (t Table) Entries() (entries []Entry) {
	for _, key := range t.Keys() {
		value, _ := t.Get(key)
		entries = append(entries, Entry{key, value})
	}
	return entries
}

// Fill adds entries to a table of s.
func (t *Table) Fill(s *State, entries []Entry) {
	for _, entry := range entries {
		t.Set(s, entry.Key, entry.Value)
	}
}

// ParseAttr reads the letters of attributes, skipping any others.
func ParseAttr(letters string) (attr Attr) {
	for i := range len(AttrLetters) {
		if strings.IndexByte(letters, AttrLetters[i]) >= 0 {
			attr |= 1 << i
		}
	}
	return attr
}

// Image describes s. Its strings share memory with s.
func (s *State) Image() Image {
	image := Image{
		Flags: strings.Split(joinNames(FlagNames[:], uint64(s.Flags)), ":"), Shopts: strings.Split(joinNames(ShoptNames[:], uint64(s.Shopts)), ":"),
		Aliases: s.Aliases.Entries(), Hashed: s.Hashed.Entries(), Traps: s.Traps.Entries(),
		Zero: s.Zero, LastArg: s.LastArg, Dir: s.Dir, Args: slices.Clone(s.Args), DirStack: s.DirStack,
		Status: s.Status, PipeStatus: s.PipeStatus, LastJob: s.LastJob, OptionOffset: s.OptionOffset, Started: s.started,
		Seeded: s.random.seeded, Seed: s.random.seed, LastRandom: s.random.last,
	}
	if s.PipeStatus == nil {
		image.PipeStatus = []int{s.LoneStatus}
	}
	for sym, v := range s.vars {
		if v == nil {
			continue
		}
		saved := VarImage{Name: s.Names.Name(Sym(sym)), Attributes: v.Attr.String(), Set: v.IsSet(), Dynamic: v.Is(dynamic), Entries: v.Entries()}
		if v.Assoc != nil { // in order of insertion, which decides the order that scripts see
			saved.Entries = slices.DeleteFunc(slices.Clone(v.Assoc.entries), func(e Entry) bool { return isHole(e.Key) })
		}
		image.Vars = append(image.Vars, saved)
	}
	slices.SortFunc(image.Vars, func(a, b VarImage) int { return strings.Compare(a.Name, b.Name) })
	return image
}

// Restore makes a new State what image describes. An image that is not well
// formed is a [Failure].
func (s *State) Restore(image *Image) {
	for sym, v := range s.vars {
		if s.vars[sym] = nil; v != nil {
			s.discard(v)
		}
	}
	for i := range image.Vars {
		s.restoreVar(&image.Vars[i])
	}
	s.Flags, s.Shopts = Flags(nameBits(FlagNames[:], image.Flags)), Shopts(nameBits(ShoptNames[:], image.Shopts))
	s.Aliases.Fill(s, image.Aliases)
	s.Hashed.Fill(s, image.Hashed)
	s.SetDirStack(image.DirStack)
	s.Zero, s.LastArg, s.Dir, s.Status, s.PipeStatus = image.Zero, image.LastArg, image.Dir, image.Status, image.PipeStatus
	s.LastJob, s.OptionOffset, s.started = image.LastJob, max(image.OptionOffset, 0), image.Started
	s.random = generator{image.Seed, image.LastRandom, image.Seeded}
}

func nameBits(all, on []string) (bits uint64) {
	for _, name := range on {
		if i := slices.Index(all, name); i >= 0 {
			bits |= 1 << i
		} else if name != "" {
			Fail("%s: unknown option", name)
		}
	}
	return bits
}

func (s *State) restoreVar(saved *VarImage) {
	ref, attr := Ref{Sym: s.Intern(saved.Name)}, ParseAttr(saved.Attributes)
	switch {
	case s.Raw(ref.Sym) != nil, attr&Arrays == Arrays, attr&Arrays != 0 && attr&NameRef != 0,
		attr&Arrays == 0 && saved.Set && len(saved.Entries) != 1, attr&NameRef != 0 && saved.Set && !IsReference(saved.Entries[0].Value),
		saved.Dynamic && (int(ref.Sym) >= len(defaults()) || !defaults()[ref.Sym].Is(dynamic)):
		Fail("%s: malformed variable", saved.Name)
	case saved.Dynamic:
		s.own(ref).Attr = defaults()[ref.Sym].Attr | attr&(Exported|ReadOnly)
		return
	case attr&Arrays == 0 && saved.Set:
		s.store(s.own(ref), saved.Entries[0].Value)
	case saved.Set:
		s.ownArray(ref, attr&Arrays)
		for _, entry := range saved.Entries {
			s.restoreElement(ref, entry, attr&Associative != 0)
		}
	}
	s.own(ref).Attr = attr
}

func (s *State) restoreElement(ref Ref, entry Entry, keyed bool) {
	if keyed {
		Must(s.SetKey(ref, entry.Key, entry.Value, false))
		return
	}
	i, err := strconv.ParseInt(entry.Key, 10, 64)
	Must(err)
	Must(s.SetIndex(ref, i, entry.Value, false))
}
