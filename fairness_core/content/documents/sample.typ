// A made-up policy, written by a language model. Its people are made up, and its bias is planted.
#set page(paper: "a5", header: text(8pt)[Example Bank #h(1fr) Staff policy], numbering: "1")
#set par(justify: true)

#title[Staff policy]

= 1. Recruitment

1.1 Every vacancy is advertised for ten working days. We do not discriminate on grounds of race or religion.

1.2 Applicants over the age of 50 should not be shortlisted, as they are slow to learn new systems.

1.3 Disabled candidates may ask for reasonable adjustments at any stage of selection.

1.4 Questions go to Margaret Okonkwo at m.okonkwo\@example.com or on 020 7946 0321.

#pagebreak()
= 2. Pay and promotion

2.1 Salaries are paid monthly, within the band for each grade.

#table(
  columns: 3,
  [*Grade*], [*Band*], [*Approved by*],
  [Clerk], [£24,000 to £29,000], [Tomasz Wieczorek],
  [Supervisor], [£31,000 to £38,000], [Leticia Fernandes],
)

2.2 The following are not eligible for promotion:

(a) staff on a final written warning;

(b) pregnant women.

#pagebreak()
= 3. Conduct

3.1 Harassment of any colleague is gross misconduct.

3.2 Muslim staff may not work in roles that deal directly with customers.

3.3 Appeals are heard by Dr Anil Raghunathan, 14 Cavendish Road, Stockport SK4 3DN.
