{% import "parts.xml" as parts %}
<View className="ccfqa">
{{ parts.style() }}
{{ parts.page() }}
{{ parts.wording() }}
{{ parts.choices([("accept", "Accept"), ("reject", "Reject the item"), ("duplicate", "It is a duplicate")]) }}
<View className="sides">
<View visibleWhen="choice-selected" whenTagName="choice" whenChoiceValue="accept">
<Header size="5" value="Category"/>
<Choices name="category" toName="page" value="$categories" layout="select" required="true" requiredMessage="Choose a category first."/>
</View>
<View>{{ parts.field("note", "Note") }}</View>
</View>
</View>
